from functools import partial

from onmyradar.core import text
from onmyradar.web.shell.forms import Form, Text


class FileForm(Form):
    name = Text()
    body = Text(partial(text.require_storable, field="body"))
