"""Where a long line is owed many jobs, a node gets just those that are left over."""

import pytest

SETTINGS = {"fairsched.sweep_interval": 0, "fairsched.max_hold": "1h", "fairsched.offline_after": "1h",
            "autovacuum": "off"}

LINE = 200
CANCEL = "SELECT count(fairsched.cancel_job(id)) FROM unnest(%s::bigint[]) id"


@pytest.mark.parametrize("vacuum", [False, True], ids=["fresh", "vacuumed"])
def test_jobs_are_counted_when_the_running_count_is_lost(gate, vacuum):
    gate.register(*map(str, range(LINE)), max_in_flight=1)
    assert gate.value("SELECT count(*) FROM fairsched.nodes, fairsched.lease_next_job(node_id)") == 0
    gate.register("late", max_in_flight=100)

    jobs = gate.submit(LINE + 430)
    gate.value(CANCEL, jobs[100:400])
    if vacuum:
        gate.db.execute("VACUUM fairsched.ready_jobs")
    with gate.db.transaction():
        gate.value(CANCEL, jobs[-100:])
        with gate.db.transaction(force_rollback=True):
            gate.submit()

    assert len(gate.lease("late", max_jobs=100)) == 30
