"""A writer that has just committed does not overtake one that is waiting."""

import subprocess
import sys
import threading
import time

import pytest
from django.db import connection, transaction

from onmyradar.accounts.models import User
from tests.support import build

pytestmark = pytest.mark.skipif(
    connection.vendor != "sqlite", reason="PostgreSQL queues its writers itself."
)

ROUNDS = 50
IN_A_PROCESS = """
import sys
from django.conf import settings
from onmyradar import installation
settings.configure(DATABASES={"default": installation.database(installation.data_folder())})
from django.db import connection, transaction
with connection.cursor() as cursor:
    print(flush=True)
    sys.stdin.readline()
    print(flush=True)
    with transaction.atomic():
        cursor.execute("UPDATE accounts_user SET username = 'written'")
"""


def overtakings(let_the_other_ask):
    """Write without pause until the other's write is there. Return how many turns that took."""
    with transaction.atomic():
        let_the_other_ask()
        time.sleep(0.3)
    for turns in range(ROUNDS):
        with transaction.atomic():
            if User.objects.filter(username="written").exists():
                return turns
            time.sleep(0.01)
    return ROUNDS


@pytest.mark.parametrize("in_transaction", [True, False])
def test_another_thread_is_next(transactional_db, in_transaction):
    build.user("waiting")

    def write():
        User.objects.update(username="written")

    def write_and_close():
        (transaction.atomic(write) if in_transaction else write)()
        connection.close()

    other = threading.Thread(target=write_and_close)
    turns = overtakings(other.start)
    other.join()
    assert turns < 5


def test_another_process_is_next(transactional_db):
    build.user("waiting")
    command = [sys.executable, "-c", IN_A_PROCESS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()

        def let_it_ask():
            other.stdin.close()
            other.stdout.readline()

        turns = overtakings(let_it_ask)
    assert (other.returncode, turns < 5) == (0, True)
