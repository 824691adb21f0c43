"""Effects for rows.

Each takes the facts of one attempt, which also fill in a `{name}` in a lookup.
"""

from onmyradar.agents.models import Agent, Grant, Prompt
from onmyradar.briefs.models import Brief
from onmyradar.memories.models import Memory
from onmyradar.repositories.models import Repository
from onmyradar.review import changes
from onmyradar.squads.models import Layer


def filled(value, facts):
    return value.format(**facts) if isinstance(value, str) else value


def exists(model, **lookups):
    def check(facts):
        return model.objects.filter(
            **{key: filled(value, facts) for key, value in lookups.items()}
        ).exists()

    return check


def gone(model, **lookups):
    is_there = exists(model, **lookups)
    return lambda facts: not is_there(facts)


def all_of(*effects):
    return lambda facts: all(effect(facts) for effect in effects)


def memory(name, agent="backend", **lookups):
    return exists(Memory, agent__name=agent, name=name, deleted_at=None, **lookups)


def memory_deleted(name):
    return exists(Memory, agent__name="backend", name=name, deleted_by__username="{who}")


def brief(name, **lookups):
    return exists(Brief, agent__name="backend", name=name, **lookups)


def prompt(**lookups):
    return exists(Prompt, agent__name="backend", **lookups)


def layer(kind, **lookups):
    if kind == "state":
        lookups["agent__name"] = "backend"
    return exists(Layer, kind=kind, **lookups)


def share(username, **lookups):
    return exists(Grant, agent__name="backend", user__username=username, **lookups)


def share_gone(username):
    return gone(Grant, agent__name="backend", user__username=username)


def file_holds(name, text):
    def check(facts):
        path = facts["claude_folder"] / name
        return path.exists() and path.read_text().strip() == text

    return check


def file_gone(name):
    return lambda facts: not (facts["claude_folder"] / name).exists()


def folder_is_opened(facts):
    return facts["opened"].exists() and facts["opened"].read_text() == str(facts["claude_folder"])


def check_is_queued(facts):
    return Repository.objects.get(pk=facts["repository_id"]).is_checking


def nothing_is_left_to_review(facts):
    return not changes.unreviewed(facts["person"].actor, Agent.objects.get(name="backend")).exists()
