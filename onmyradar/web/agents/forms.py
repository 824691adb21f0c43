from functools import partial

from onmyradar.core import text
from onmyradar.web.shell.forms import Form, Text


class AgentForm(Form):
    name = Text(text.clean_name)
    description = Text(partial(text.clean_description, required=False))
