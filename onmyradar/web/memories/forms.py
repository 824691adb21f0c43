from functools import partial

from onmyradar.core import text
from onmyradar.memories.expiry import clean_until
from onmyradar.memories.models import MEMORY_NAME, clean_type, clean_when
from onmyradar.web.documents.forms import BodyForm
from onmyradar.web.shell.forms import Form, Text


class MemoryForm(BodyForm):
    type = Text(clean_type)
    description = Text(text.clean_description)
    when = Text(clean_when)
    until = Text(clean_until)


class NewMemoryForm(MemoryForm):
    name = Text(partial(text.clean_name, pattern=MEMORY_NAME))


class StopFirstForm(Form):
    stops = Text()
    commands = Text()
    trial = Text()
