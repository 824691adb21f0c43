from onmyradar.briefs.models import Brief
from onmyradar.core import text
from onmyradar.web.documents.forms import BodyForm
from onmyradar.web.shell.forms import Form, Text


class BriefForm(BodyForm):
    description = Text(Brief.cleaners["description"])
    body = Text(Brief.cleaners["body"])


class NewBriefForm(BriefForm):
    name = Text(text.clean_name)


class DeleteForm(Form):
    typed_name = Text()


class PathsForm(Form):
    paths = Text()
