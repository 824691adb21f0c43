"""Says who may do what, and what then shows or changes. test_access_table.py runs it."""

from tests.sharing.table.api import API
from tests.sharing.table.commands import COMMANDS
from tests.sharing.table.digests import DIGESTS
from tests.sharing.table.forms import FORMS
from tests.sharing.table.hooks import HOOKS
from tests.sharing.table.pages import PAGES
from tests.sharing.table.personal import PERSONAL
from tests.sharing.table.queue import QUEUE
from tests.sharing.table.shares import SHARING
from tests.sharing.table.tools import TOOLS

TABLE = [*PAGES, *FORMS, *SHARING, *API, *HOOKS, *TOOLS, *COMMANDS, *PERSONAL, *QUEUE, *DIGESTS]
