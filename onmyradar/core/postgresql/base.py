"""Turns off PostgreSQL's JIT compiler on each new connection.

It spends seconds compiling a query with many checks of access, which then runs in milliseconds.
"""

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute("SET jit = off")
