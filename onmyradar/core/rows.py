"""Lock a single row."""

from typing import TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.transaction import TransactionManagementError

from onmyradar.core.queries import compiled

Row = TypeVar("Row", bound=Model)


def locked(model: type[Row], pk: int) -> Row | None:
    """Lock a row until the transaction ends, and return it as it is now.

    On SQLite the transaction holds the only write lock already.
    """
    if not connection.in_atomic_block:
        raise TransactionManagementError("A row can be locked only inside a transaction.")
    return next(iter(_for_update(model, pk)), None)


@compiled
def _for_update(model: type[Row], pk: int) -> QuerySet[Row]:
    return model._default_manager.select_for_update(no_key=True).filter(pk=pk)
