from functools import partial

from django.db import models

from onmyradar.agents.models import Agent
from onmyradar.core import text
from onmyradar.core.revisions import Revisioned, Revisions


class Recipe(Revisioned):
    noun = "recipe"
    cleaners = {
        "yields": partial(text.clean_line, field="yields", limit=40),
        "body": text.clean_body,
    }

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    name = models.CharField(max_length=64)
    yields = models.CharField(max_length=40)

    history = Revisions(excluded_fields=["name"])

    def __str__(self):
        return self.name
