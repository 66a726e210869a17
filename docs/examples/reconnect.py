"""Keeps a client of the database going through restarts, failovers and broken networks."""

import logging
from collections.abc import Callable
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from pauses import Pauses

Connection = psycopg.Connection[tuple[Any, ...]]

# Without these, a server that vanishes blocks a call for many minutes.
DEFAULTS = "connect_timeout=10 keepalives_idle=10 keepalives_interval=5 tcp_user_timeout=20000"

# A lost connection, a rollback, a lack of resources, a shutdown, or a server that is now a standby.
PASSING_SQLSTATES = ("08", "40", "53", "57", "25006")

log = logging.getLogger("reconnect")


def will_pass(error: psycopg.Error) -> bool:
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError)
    return error.sqlstate.startswith(PASSING_SQLSTATES)


def refuses_value(error: psycopg.Error) -> bool:
    """Whether a value is at fault: it is malformed, too large, or nested too deeply."""
    return isinstance(error, psycopg.DataError) or (error.sqlstate or "").startswith("54")


def describe(error: psycopg.Error) -> str:
    """On one line, and without the statement."""
    parts = [error.diag.message_primary or str(error), error.diag.message_detail, error.diag.message_hint]
    return ": ".join(part for part in parts if part)


def run(conninfo: str, work: Callable[[Connection], None],
        give_up: Callable[[], bool] = lambda: False) -> None:
    """Call work() on one connection after another, until it returns or give_up() is true.

    Each statement is its own transaction.  The one that raised may or may not have committed.
    """
    conninfo = make_conninfo(DEFAULTS, **conninfo_to_dict(conninfo))
    pauses = Pauses()
    while not give_up():
        try:
            # No prepared statements, so that a pooler in transaction mode works too.
            with psycopg.connect(conninfo, autocommit=True, prepare_threshold=None,
                                 client_encoding="UTF8") as db:
                db.add_notice_handler(lambda notice: log.info("%s", notice.message_primary))
                return work(db)
        except psycopg.Error as error:
            if not will_pass(error):
                raise
            log.warning("will connect again: %s", str(error).partition("\n")[0])
        pauses.sleep()
