"""Read a state from the pg (PostgreSQL) backend."""

from dataclasses import replace
from typing import Any

from appset_bridge._net.retries import CONNECT_SECONDS
from appset_bridge._sources import remote
from appset_bridge._sources.access import Access
from appset_bridge._sources.place import (
    Place,
    bad_settings,
    missing,
    no_credentials,
    sdk,
    unreachable,
    untrusted,
)
from appset_bridge._sources.urls import is_url, without_credentials
from appset_bridge._terraform import faults
from appset_bridge._terraform.faults import Unreadable

SETTINGS = ("conn_str", "schema_name", "table_name")

_QUERY = "SELECT CASE WHEN octet_length(data) > %s THEN NULL ELSE coalesce(data, '') END FROM {} "
_ACCESS = "give a login in the URL, PG_CONN_STR or PGPASSWORD that may SELECT from the table"
_OPTIONS = ("host", "port", "user", "password", "sslmode", "sslcert", "sslkey", "sslrootcert")
_VARIABLES = {f"PG{option.upper()}": option for option in _OPTIONS} | {"PGDATABASE": "dbname"}


def describe(place: Place) -> str:
    server = place.text("conn_str", "PG_CONN_STR")
    shown = without_credentials(server) if is_url(server) else "PostgreSQL"
    return f'workspace "{place.workspace}" in {".".join(_table(place))} of {shown}'


def read(place: Place, access: Access) -> bytes:
    rows = _select(place, _QUERY + "WHERE name = %s", faults.MAX_BYTES, place.workspace)
    if not rows:
        raise missing()
    if rows[0] is None:
        raise faults.too_large()
    return str(rows[0]).encode()


def object_name(place: Place) -> str:
    return place.workspace


def names(place: Place, prefix: str, access: Access) -> list[str]:
    return list(map(str, _select(place, "SELECT name FROM {}")))


def place_named(place: Place, name: str) -> Place:
    return replace(place, workspace=name)


def _select(place: Place, text: str, *arguments: object) -> list[Any]:
    """The first column of a query, in whose text {} stands for the table."""
    psycopg, sql = sdk("psycopg", "postgres"), sdk("psycopg.sql", "postgres")
    query = sql.SQL(text).format(sql.Identifier(*_table(place)))
    server = place.text("conn_str", "PG_CONN_STR")  # if empty, libpq reads PGHOST and the like
    try:
        given = place.environment
        options = {key: given[name] for name, key in _VARIABLES.items() if given.get(name)}
        options |= sdk("psycopg.conninfo", "postgres").conninfo_to_dict(server)
        with psycopg.connect(
            **options | {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8"}
        ) as connection:
            connection.read_only = True
            connection.execute(f"SET LOCAL statement_timeout = {remote.READ_SECONDS * 1000:.0f}")
            return [row[0] for row in connection.execute(query, arguments)]
    except (psycopg.Error, UnicodeError) as error:
        raise _fault(error, psycopg) from None


def _table(place: Place) -> tuple[str, str]:
    schema = place.text("schema_name", "PG_SCHEMA_NAME") or "terraform_remote_state"
    return schema, place.text("table_name", "PG_TABLE_NAME") or "states"


def _fault(error: Exception, psycopg: Any) -> Unreadable:
    if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.InvalidSchemaName):
        return missing(": there is no such table")
    if isinstance(error, psycopg.errors.InsufficientPrivilege):
        return Unreadable("state-forbidden", "cannot be read: access is denied", _ACCESS)
    if not isinstance(error, psycopg.OperationalError):
        fix = "check it, with special characters in a password percent-encoded, and the table"
        return bad_settings("has a connection string or a table that cannot be used", fix)
    # A failure to connect has no code, only libpq's words.
    words = str(error)
    if any(word in words for word in ("authentication", "password", "pg_hba.conf", "role ")):
        return no_credentials("the login was not accepted", _ACCESS)
    if "database " in words and "does not exist" in words:
        return missing(": there is no such database")
    if "certificate" in words or "does not support SSL" in words:
        return untrusted("PGSSLROOTCERT")
    return unreachable("the server does not answer")
