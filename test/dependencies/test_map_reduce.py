"""A client submits a map and a reduce in one transaction, and leaves.  They finish through crashes."""

import contextlib
from collections import Counter

from psycopg.types.json import Jsonb

from harness import CHECKOUT, wait_until

SETTINGS = {"fairsched.sweep_interval": "20ms", "fairsched.strategy": "first_come"}

LINES = (CHECKOUT / "LICENSE").read_text().lower().splitlines()


def value(db, query, *parameters):
    return db.execute(query, parameters or None).fetchall()[0][0]


def work(db):
    """Do one job if there is one, and return its payload."""
    for lease, payload in db.execute("SELECT lease_id, payload FROM fairsched.lease_next_job('node')"):
        if "line" in payload:
            counts = Counter(payload["line"].split())
        else:
            inputs = value(db, "SELECT inputs FROM fairsched.lease_details(%s)", lease)
            counts = sum(map(Counter, inputs), Counter())
        assert value(db, "SELECT fairsched.complete_job(%s, %s)", lease, Jsonb(counts))
        return payload
    return None


def test_the_words_are_counted_through_crashes(server, database):
    @contextlib.contextmanager
    def until_a_crash():
        with contextlib.closing(server.connect(database)) as db:
            yield db
        server.restart("immediate")

    with until_a_crash() as client, client.transaction():
        client.execute("SELECT fairsched.register_node('node')")
        client.execute("SELECT fairsched.submit_jobs(%s, stream => 'map')",
                       [[Jsonb({"line": line}) for line in LINES]])
        client.execute("SELECT fairsched.close_stream('map')")
        reduce = value(client, """SELECT fairsched.submit_job('{}', after_stream => 'map')""")

    with until_a_crash() as db:
        for line in LINES:
            assert work(db) == {"line": line}

    with contextlib.closing(server.connect(database)) as db:
        assert wait_until(lambda: work(db) is not None)
        assert value(db, "SELECT result FROM fairsched.jobs WHERE job_id = %s", reduce) == \
            Counter(" ".join(LINES).split())
        assert value(db, "SELECT count(*) FROM fairsched.assignments WHERE job_id = %s", reduce) == 1
        assert db.execute("SELECT * FROM fairsched.check_invariants()").fetchall() == []
