"""The SQL interface as Python calls, for the fleet tests."""

from psycopg.rows import namedtuple_row
from psycopg.types.json import Jsonb

from harness import wait_until


class Gateway:
    """One connection, which acts for any node or submitter."""

    def __init__(self, db):
        self.db = db
        self.pid = db.info.backend_pid

    def rows(self, query, *values):
        return self.db.cursor(row_factory=namedtuple_row).execute(query, values).fetchall()

    def value(self, query, *values):
        ((value,),) = self.db.execute(query, values)
        return value

    def call(self, function, *values, **options):
        arguments = ", ".join(["%s"] * len(values) + [f"{name} => %s" for name in options])
        return self.rows(f"SELECT * FROM fairsched.{function}({arguments})", *values, *options.values())

    def register(self, *nodes, **options):
        for node in nodes:
            self.call("register_node", node, **options)

    def submit(self, count=1, **options):
        """Returns the jobs' ids.  Their payloads count from 0."""
        return [job.job_id for job in self.call("submit_jobs", list(map(Jsonb, range(count))), **options)]

    def lease(self, node, max_jobs=1, **options):
        return self.call("lease_jobs", node, max_jobs, **options)

    def complete(self, leases, answer=lambda lease: lease.payload):
        """Returns whether each was accepted."""
        if not leases:
            return []
        ids, results = [lease.lease_id for lease in leases], [Jsonb(answer(lease)) for lease in leases]
        return [reply.accepted for reply in self.call("complete_jobs", ids, results)]

    def work(self, node, max_jobs=1, **options):
        """Lease and complete at once, and return the leases."""
        leases = self.lease(node, max_jobs, **options)
        assert all(self.complete(leases))
        return leases

    def fail(self, leases):
        for lease in leases:
            assert self.call("fail_job", lease.lease_id) == [(True,)]

    def node(self, node):
        (status,) = self.rows("SELECT * FROM fairsched.node_status WHERE node_id = %s", node)
        return status

    def queue(self, queue="default"):
        (status,) = self.rows("SELECT * FROM fairsched.queue_status WHERE queue = %s", queue)
        return status

    def states(self):
        return dict(self.rows("SELECT state, count(*) AS jobs FROM fairsched.jobs GROUP BY state"))

    def quarantines(self):
        events = self.rows("SELECT node_id FROM fairsched.events WHERE kind = 'quarantine'")
        return [event.node_id for event in events]

    def blocked_on(self, *others):
        """What each of the other gateways is waiting for."""
        events = dict(self.rows("SELECT pid, wait_event_type FROM pg_stat_get_activity(NULL)"))
        return [events.get(other.pid) for other in others]

    def until_gone(self, other):
        wait_until(lambda: not self.rows("SELECT pid FROM pg_stat_get_activity(%s)", other.pid), "its exit")
