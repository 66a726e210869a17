"""A connection to one server of a cluster, with the SQL interface as Python calls."""

from psycopg.rows import namedtuple_row
from psycopg.types.json import Jsonb

from harness import wait_until


class Member:
    def __init__(self, site, *role):
        self.site = site
        self.db = site.connect(*role)

    def close(self):
        self.db.close()

    def restart(self, mode="immediate"):
        self.site.server.restart(mode)
        self.db.close()
        self.db = self.site.connect()

    def rows(self, query, *values):
        return self.db.cursor(row_factory=namedtuple_row).execute(query, values or None).fetchall()

    def value(self, query, *values):
        ((value,),) = self.db.execute(query, values or None)
        return value

    def call(self, function, *values, **options):
        """A function of fairsched, unless it is named with its schema."""
        arguments = ", ".join(["%s"] * len(values) + [f"{name} => %s" for name in options])
        name = function if "." in function else f"fairsched.{function}"
        return self.rows(f"SELECT * FROM {name}({arguments})", *values, *options.values())

    def submit(self, count=1, **options):
        """Returns the jobs' ids.  Their payloads count from 0."""
        return [job.job_id for job in self.call("submit_jobs", list(map(Jsonb, range(count))), **options)]

    def lease(self, node, count=1, queue="default"):
        """Register a node, and ask until it has this many leases."""
        leases = []
        self.call("register_node", node, max_in_flight=max(count, 4))

        def has_enough():
            leases.extend(self.call("lease_jobs", node, count - len(leases), [queue], "0.2s"))
            return len(leases) == count

        wait_until(has_enough, f"{count} leases for {node}")
        return leases

    def complete(self, leases, answer=lambda lease: lease.payload):
        ids, results = [lease.lease_id for lease in leases], [Jsonb(answer(lease)) for lease in leases]
        assert not ids or all(reply.accepted for reply in self.call("complete_jobs", ids, results))

    def job(self, job_id):
        (job,) = self.rows("SELECT * FROM fairsched.jobs WHERE job_id = %s", job_id)
        return job

    def until_state(self, state, *job_ids):
        query = "SELECT count(*) FROM fairsched.jobs WHERE job_id = ANY (%s) AND state = %s"
        wait_until(lambda: self.value(query, list(job_ids), state) == len(job_ids), f"jobs to be {state}")

    def until_holding(self, count):
        """On a leaf: wait until the root has answered for all but this many of its jobs."""
        query = "SELECT count(*) FROM fairsched_cluster.borrowed"
        wait_until(lambda: self.value(query) == count, f"{self.site.name} to hold {count} jobs")

    def credit(self):
        """On the root: the completions of each node that has any."""
        return dict(self.rows("SELECT node_id, sum(completed) AS jobs FROM fairsched_cluster.node_usage"
                              " GROUP BY 1 HAVING sum(completed) > 0"))

    def problems(self):
        return self.call("check_invariants")
