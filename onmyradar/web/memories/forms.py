from functools import partial

from onmyradar.core import text
from onmyradar.memories.models import MEMORY_NAME, clean_type
from onmyradar.web.documents.forms import BodyForm
from onmyradar.web.shell.forms import Text


class MemoryForm(BodyForm):
    type = Text(clean_type)
    description = Text(text.clean_description)


class NewMemoryForm(MemoryForm):
    name = Text(partial(text.clean_name, pattern=MEMORY_NAME))
