"""Records what a release stores when it imports.

Run it as: python -m tests.transfer.record_imports RELEASE COMMAND
"""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.transfer.imported_by_0_1 import PLACEHOLDER

DUMP = """
from onmyradar.cli.startup import set_up_django
set_up_django()
from django.core.management import call_command
call_command("dumpdata", "agents", "memories", "squads", "transfer", "--all")
"""

release = import_module(f"tests.transfer.imported_by_{sys.argv[1]}")
command = Path(sys.argv[2])
with TemporaryDirectory() as temporary:
    folder = Path(temporary).resolve()
    release.write_files(folder)
    environment = os.environ | {
        "ONMYRADAR_HOME": str(folder / "data"),
        "HOME": str(folder / "home"),
    }
    environment |= {
        "XDG_CONFIG_HOME": str(folder / "home"),
        "CLAUDE_CONFIG_DIR": str(folder / "home"),
    }
    options = {"cwd": folder, "env": environment, "check": True, "text": True}
    subprocess.run(
        [command, "user", "add", "owner", "--password-stdin"],
        input="not a real password",
        **options,
    )
    for arguments in release.IMPORTS.values():
        subprocess.run([command, "import", *arguments.split()], **options)
    dumped = subprocess.run(
        [command.with_name("python"), "-c", DUMP], stdout=subprocess.PIPE, **options
    ).stdout
rows = json.loads(dumped.replace(str(folder), PLACEHOLDER))
release.ROWS.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")
