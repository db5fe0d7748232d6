"""Homes for the benchmarks and the tests, each with a database of its own.

If $DATABASE_URL names a PostgreSQL server, the databases are made there. A home that has an SQLite
file keeps to that.
"""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

SQLITE = "optoscribe.sqlite3"


def _name(home: Path) -> str:
    return f"home_{hashlib.sha256(bytes(home.resolve())).hexdigest()[:16]}"


def _url(home: Path, template: str = "template1") -> str:
    if not (server := os.environ.get("DATABASE_URL", "")) or (home / SQLITE).exists():
        return ""
    create = SQL("CREATE DATABASE {} TEMPLATE {}").format(*map(Identifier, (_name(home), template)))
    with (
        psycopg.connect(server, autocommit=True) as admin,
        suppress(psycopg.errors.DuplicateDatabase),
    ):
        admin.execute(create)
    return f"{server.rpartition('/')[0]}/{_name(home)}"


def environment(home: Path) -> dict[str, str]:
    return {**os.environ, "OPTOSCRIBE_HOME": str(home), "DATABASE_URL": _url(home)}


def copy_home(source: Path, target: Path) -> Path:
    """Of one that nothing is using."""
    _url(shutil.copytree(source, target), _name(source))
    return target


@contextmanager
def transaction(home: Path) -> Iterator[Any]:
    """A connection that has waited for the site's own transactions, and keeps them waiting."""
    from backend.storage.postgresql.base import LOCK

    url = _url(home)
    with closing(
        psycopg.connect(url) if url else sqlite3.connect(home / SQLITE, timeout=30)
    ) as own:
        own.execute(f"SELECT pg_advisory_xact_lock({LOCK})" if url else "BEGIN IMMEDIATE")
        yield own
        own.commit()
