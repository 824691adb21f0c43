from onmyradar.core import text
from onmyradar.web.shell.forms import Form, Text


class BlipForm(Form):
    body = Text(text.clean_body)


class CopyForm(BlipForm):
    name = Text()
