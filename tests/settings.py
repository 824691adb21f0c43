"""The real settings, on a throwaway data folder. DATABASE_URL still selects PostgreSQL."""

import atexit
import os
import shutil
import sys
import tempfile

import tests.support.startup.sitecustomize  # noqa: F401

_home = os.environ["ONMYRADAR_HOME"] = tempfile.mkdtemp(prefix="onmyradar-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ.pop("ONMYRADAR_URL", None)
os.environ.pop("ONMYRADAR_TOKEN", None)
# The tests start the command hundreds of times, and without bytecode each start takes twice as
# long.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ["ONMYRADAR_SEMANTIC"] = "off"  # The fixture `model` turns it on.

from onmyradar.settings import *  # noqa: E402, F403
from onmyradar.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["tests.support.hashers.Quick"]

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory, so that the real server which some tests start can open it too.
    DATABASES["default"]["TEST"] = {"NAME": str(DATABASES["default"]["NAME"])}
