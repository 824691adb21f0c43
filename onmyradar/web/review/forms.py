from onmyradar.core import text
from onmyradar.memories.models import clean_type, clean_when
from onmyradar.web.shell.forms import Form, Text


class MergeForm(Form):
    winner = Text()
    type = Text(clean_type)
    description = Text(text.clean_description)
    when = Text(clean_when)
    body = Text(text.clean_body)


class RedactForm(Form):
    string = Text()
