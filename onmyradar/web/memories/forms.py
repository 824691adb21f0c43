from functools import partial

from django.http import QueryDict

from onmyradar.core import limits, text
from onmyradar.core.refusals import Invalid
from onmyradar.memories.models import MEMORY_NAME, clean_type
from onmyradar.web.documents.forms import BodyForm
from onmyradar.web.shell.forms import Text, whole_number

_MOST_IDS = 2 * limits.MEMORIES_PER_AGENT  # A selection may hold deleted memories too.


class MemoryForm(BodyForm):
    type = Text(clean_type)
    description = Text(text.clean_description)


class NewMemoryForm(MemoryForm):
    name = Text(partial(text.clean_name, pattern=MEMORY_NAME))


def ids_in(values: QueryDict) -> list[int]:
    """From a field for each, or from one field with spaces between them."""
    given = " ".join(values.getlist("ids")).split()
    if len(given) > _MOST_IDS:
        raise Invalid(f"That is {len(given):,} memories. Select at most {_MOST_IDS:,}.")
    return [whole_number(each, "id") for each in given]
