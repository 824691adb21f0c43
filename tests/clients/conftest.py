import os

from tests.clients.programs import FOLDER_VARIABLE

# These need the clients and a network namespace, which `make test-clients` provides.
collect_ignore_glob = [] if os.environ.get(FOLDER_VARIABLE) else ["test_*.py"]
