"""Turn a queryset into SQL once, and run it many times.

The ORM takes several times as long to build a simple query as the database takes to answer it. That
matters only for the few queries that nearly every call or page makes.
"""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Func, IntegerField, QuerySet

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")

# A compiled query cannot end in `count()`, so it selects this instead.
ROW_COUNT = Func("pk", function="COUNT", output_field=IntegerField())

_VALUE_TYPES = (int, str, datetime)
_LONGEST_LIST = 60  # Each length of a list has its own SQL, so a longer one is not worth keeping.
_FORMS_KEPT = 200


class _Blank(Expression):
    """A blank stands in a query for values that are filled in each time that it runs."""

    def __init__(self, *places: int) -> None:
        super().__init__(output_field=Field())
        self.places = places

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        marks = ", ".join(["%s"] * len(self.places))
        return f"({marks})", [_Blank(place) for place in self.places]


@dataclass(frozen=True)
class _Values:
    """In the form of a call, this stands for an argument that holds so many values."""

    count: int


class _Statement:
    """A statement is the SQL of a queryset that has blanks."""

    def __init__(self, queryset: Any) -> None:
        # Without this flag, a query that can match nothing would have no SQL.
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS, elide_empty=False)
        self._sql, self._parameters = compiler.as_sql()
        self._width = compiler.col_count
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        # From now on the queryset runs nothing. It only makes its usual results out of the rows
        # that the present thread has fetched.
        self._fetched = threading.local()
        compiler.execute_sql = lambda *_, **__: [self._fetched.rows]
        compiler.get_converters = lambda _: converters
        queryset.query.get_compiler = lambda *_, **__: compiler
        self._queryset = queryset

    def fetch(self, values: list[Any]) -> list[Any]:
        """Fill in the blanks, run the SQL, and return what the queryset would."""
        connection = connections[DEFAULT_DB_ALIAS]
        parameters = []
        for parameter in self._parameters:
            if isinstance(parameter, _Blank):
                parameter = values[parameter.places[0]]
                if isinstance(parameter, datetime):
                    parameter = connection.ops.adapt_datetimefield_value(parameter)
            parameters.append(parameter)
        with connection.cursor() as cursor:
            cursor.execute(self._sql, parameters)
            rows = cursor.fetchall()
        if not rows:
            return []
        if len(rows[0]) > self._width:  # The other columns only serve to sort by.
            rows = [row[: self._width] for row in rows]
        self._fetched.rows = rows
        try:
            return list(self._queryset._iterable_class(self._queryset))
        finally:
            del self._fetched.rows


def compiled(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Make a function that returns a queryset return its rows, without building it each time.

    `build` gets a blank in place of each number, text and time, and of each list of them, and may
    only pass those on to the ORM. Any other argument arrives as it is, and each value of it has its
    own SQL. The query must depend on nothing but the arguments, so never on Python's clock.
    """
    build_from: Callable[..., QuerySet[Any, Row]] = build

    @lru_cache(_FORMS_KEPT)
    def statement_for(form: tuple[Hashable, ...]) -> _Statement:
        return _Statement(build_from(*_with_blanks(form)))

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        form: list[Hashable] = []
        values: list[Any] = []
        for argument in arguments:
            if type(argument) in _VALUE_TYPES:
                argument = [argument]
            if not isinstance(argument, list):
                form.append(argument)
            elif 0 < len(argument) <= _LONGEST_LIST:
                form.append(_Values(len(argument)))
                values += argument
            else:
                return list(build_from(*arguments))
        return statement_for(tuple(form)).fetch(values)

    return run  # type: ignore[return-value]


def _with_blanks(form: Iterable[Hashable]) -> list[Any]:
    """Return the arguments to build a query from. Its blanks are numbered in their order."""
    arguments: list[Any] = []
    place = 0
    for part in form:
        if isinstance(part, _Values):
            arguments.append(_Blank(*range(place, place + part.count)))
            place += part.count
        else:
            arguments.append(part)
    return arguments
