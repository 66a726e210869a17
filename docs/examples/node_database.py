"""The link of a node that has a login of its own: each call is one SQL function."""

import argparse
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import psycopg

import reconnect
from node_link import BadValue, Details, Lease, LinkError, Refusal

LEASE_COLUMNS = "lease_id::text, job_id, queue, attempt, payload::text, date_part('epoch', lease_duration)"

# The server must notice a dead machine soon, since that frees the node's name.
KEEPALIVES = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"


class DatabaseLink:
    db: reconnect.Connection

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.name: str = options.name

    def run(self, serve: Callable[[], None], give_up: Callable[[], bool]) -> None:
        def work(db: reconnect.Connection) -> None:
            self.db = db
            serve()

        try:
            reconnect.run(self.options.dbname, work, give_up)
        except psycopg.Error as error:
            raise LinkError(reconnect.describe(error)) from error

    def query(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        try:
            return self.db.execute(statement, values).fetchall()
        except psycopg.Error as error:
            if reconnect.will_pass(error):
                raise
            kind = BadValue if reconnect.refuses_value(error) else LinkError
            raise kind(reconnect.describe(error)) from error

    def holds(self, condition: str, *values: object) -> bool:
        return bool(self.query(f"SELECT {condition}", *values)[0][0])

    def join(self) -> bool:
        if not self.claim_name():
            return False
        self.query("SELECT fairsched.register_node(%s, %s, %s, %s::jsonb, %s)", self.name,
                   self.options.capacity, self.options.slots, self.options.labels, self.options.account)
        return True

    def claim_name(self) -> bool:
        # A pooler makes up the process id.  There a lock would stay behind on somebody else's connection.
        if self.holds("pg_backend_pid() <> %s", self.db.info.backend_pid):
            return True
        self.db.execute(KEEPALIVES)
        return self.holds("pg_try_advisory_lock(hashtextextended(%s, 0))", f"node.py {self.name}")

    def lease(self, max_jobs: int, queues: list[str] | None, wait: float) -> list[Lease] | Refusal:
        asked_at = time.monotonic()
        rows = self.query(f"SELECT {LEASE_COLUMNS} FROM fairsched.lease_jobs(%s, %s, %s, %s)",
                          self.name, max_jobs, queues, timedelta(seconds=wait))
        if rows:
            return [Lease(*row) for row in rows]
        [(reason, detail, retry_after)] = self.query("""
            SELECT reason, detail, retry_after
            FROM unnest(COALESCE(%s::text[], '{NULL}')) name, fairsched.explain_lease(%s, name)
            ORDER BY retry_after LIMIT 1""", queues, self.name)
        return Refusal(reason, detail, retry_after.total_seconds() - (time.monotonic() - asked_at))

    def held(self) -> list[Lease]:
        rows = self.query(f"SELECT {LEASE_COLUMNS} FROM fairsched.held_leases(%s)", self.name)
        return [Lease(*row) for row in rows]

    def details(self, lease_id: str) -> Details | None:
        rows = self.query("SELECT project, checkpoint::text, inputs::text FROM fairsched.lease_details(%s)",
                          lease_id)
        return Details(*rows[0]) if rows else None

    def heartbeat(self, lease_ids: list[str]) -> set[str]:
        rows = self.query("SELECT lease_id::text FROM fairsched.heartbeat(%s, %s)", self.name, lease_ids)
        return {lease_id for (lease_id,) in rows}

    def save(self, lease_id: str, progress: float, checkpoint: str | None) -> bool:
        return self.holds("fairsched.save_progress(%s, %s, %s::jsonb)", lease_id, progress, checkpoint)

    def complete(self, lease_id: str, result: str) -> bool:
        return self.holds("fairsched.complete_job(%s, %s::jsonb)", lease_id, result)

    def fail(self, lease_id: str, error: str, permanent: bool) -> bool:
        return self.holds("fairsched.fail_job(%s, %s, %s)", lease_id, error, permanent)

    def release(self, lease_id: str) -> bool:
        return self.holds("fairsched.release_job(%s)", lease_id)

    def drain(self) -> None:
        self.query("SELECT fairsched.drain_node(%s)", self.name)
