from onmyradar.core import text
from onmyradar.core.revisions import clean_note
from onmyradar.web.shell.forms import Form, Text


class BodyForm(Form):
    body = Text(text.clean_body)
    note = Text(clean_note)
