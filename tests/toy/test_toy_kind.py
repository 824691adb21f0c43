import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_new_kind_gets_history_search_review_undo_and_redact(tmp_path):
    """In a process of its own, since the other tests' servers and backups must not know the app."""
    env = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith(("DATABASE_URL", "PYTEST_", "COV_"))
    }
    command = [
        sys.executable,
        "-m",
        "pytest",
        "--ds=tests.toy.settings",
        f"--basetemp={tmp_path / 'toy'}",
    ]
    result = subprocess.run(
        [*command, "tests/toy/scenario.py"],
        env=env,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert "4 passed" in result.stdout, result.stdout + result.stderr
