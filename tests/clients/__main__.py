"""`make test-clients`: installs the four clients, and runs the tests of this folder where there is
no network.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import django

from tests.clients.programs import FOLDER_VARIABLE, PROGRAMS

# Someone who is not root may still make a network namespace, inside a user namespace of their own.
WITHOUT_NETWORK = [
    "unshare",
    "--net",
    *([] if getattr(os, "geteuid", int)() == 0 else ["--map-root-user"]),
]
WITHOUT_NETWORK += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def why_not():
    for program, purpose in {
        "npm": "install them",
        "unshare": "cut off the network",
        "ip": "start loopback",
    }.items():
        if not shutil.which(program):
            return f"there is no `{program}` to {purpose}"
    tried = subprocess.run([*WITHOUT_NETWORK, "true"], capture_output=True, text=True)
    return f"no network namespace can be made ({tried.stderr.strip()})" if tried.returncode else ""


def fetch_the_model():
    """Puts it where the fixture `model` looks, while the network is still there."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from onmyradar.search import embedding_model

    embedding_model.fetch(Path(".pytest_cache/d/model"))


def main():
    if reason := why_not():
        print(f"The real clients cannot be run here: {reason}.", file=sys.stderr)
        return 1 if os.environ.get("ONMYRADAR_REQUIRE_CLIENTS") else 0
    fetch_the_model()
    with tempfile.TemporaryDirectory() as folder:
        install = [
            "npm",
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
            "--prefix",
            folder,
        ]
        subprocess.run([*install, *(program.package for program in PROGRAMS)], check=True)
        tests = [sys.executable, "-m", "pytest", "tests/clients", *sys.argv[1:]]
        return subprocess.run(
            [*WITHOUT_NETWORK, *tests], env=os.environ | {FOLDER_VARIABLE: folder}
        ).returncode


if __name__ == "__main__":
    sys.exit(main())
