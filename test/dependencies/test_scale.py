"""What dependencies cost, in buffers, and that work which takes many batches is all done."""

import pytest

from harness.buffers import QUIET, SCALE, assert_level, assert_linear, buffers

SETTINGS = {**QUIET, "fairsched.strategy": "first_come", "fairsched.max_in_flight": 1000,
            "search_path": "fairsched"}

FEW = 250
SWEEP = "SELECT sweep()"
WORK = "SELECT count(complete_job(lease_id, payload)) FROM lease_jobs('node', %s)"
NUMBERS = "ARRAY(SELECT to_jsonb(n) FROM generate_series(1, %(jobs)s) n)"

# Each makes so many jobs wait in the queue "later", for the job %(root)s.
FAN_OUTS = {
    "one submission": f"SELECT submit_jobs({NUMBERS}, 'later', after_jobs => ARRAY[%(root)s])",
    "a submission each": """SELECT submit_job('0', 'later', after_jobs => ARRAY[%(root)s])
                            FROM generate_series(1, %(jobs)s)"""}


@pytest.fixture
def db(connect):
    db = connect()
    db.execute("SELECT register_node('node', max_in_flight => 1000), create_queue('later')")
    yield db
    assert db.execute("SELECT * FROM check_invariants()").fetchall() == []


def value(db, query, parameters=None):
    return db.execute(query, parameters).fetchall()[0][0]


def work(db, jobs):
    while jobs > 0:
        done = value(db, WORK, [min(jobs, FEW)])
        assert done > 0
        jobs -= done


def states(db):
    return dict(db.execute("SELECT state, count(*) FROM jobs WHERE queue = 'later' GROUP BY 1").fetchall())


def idle_sweep(db):
    """A pass that has nothing to do."""
    db.execute(SWEEP)
    db.execute("VACUUM")
    db.execute(SWEEP)
    return buffers(db, SWEEP)


def completion(db):
    lease = value(db, "SELECT lease_id FROM lease_next_job('node')")
    return buffers(db, "SELECT complete_job(%s)", [lease])


@pytest.mark.parametrize("fan_out", FAN_OUTS)
def test_many_jobs_wait_for_one(db, fan_out):
    def costs(jobs):
        root = value(db, "SELECT submit_job('0')")
        db.execute(FAN_OUTS[fan_out], {"root": root, "jobs": jobs})
        return idle_sweep(db), completion(db), buffers(db, SWEEP)

    costs(1)
    small, large = costs(FEW), costs(FEW * SCALE)
    assert_level(small[0], large[0], "a pass while they wait")
    assert_level(small[1], large[1], "completing the job")
    assert_linear(small[2], large[2], "releasing them")
    assert states(db) == {"ready": 1 + FEW + FEW * SCALE}


def test_a_job_waits_for_a_long_stream(db):
    def costs(jobs):
        names = {"jobs": jobs, "stream": str(jobs)}
        db.execute(f"SELECT submit_jobs({NUMBERS}, stream => %(stream)s), close_stream(%(stream)s)", names)
        submitting = buffers(db, "SELECT submit_job('0', 'later', after_stream => %(stream)s)", names)
        waiting = idle_sweep(db)
        work(db, jobs)
        db.execute(SWEEP)
        assert value(db, "SELECT inputs FROM lease_next_job('node', 'later'), lease_details(lease_id)") == \
            list(range(1, jobs + 1))
        return submitting, waiting

    costs(1)
    small, large = costs(FEW), costs(FEW * SCALE)
    assert_level(small[0], large[0], "submitting the job")
    assert_level(small[1], large[1], "a pass while it waits")


def test_a_job_waits_for_many_by_id(db):
    jobs = FEW * SCALE
    db.execute(f"""SELECT submit_job('0', 'later', after_jobs => array_agg(job_id ORDER BY ordinal DESC))
                   FROM submit_jobs({NUMBERS})""", {"jobs": jobs})
    work(db, jobs - 1)
    db.execute(SWEEP)
    assert states(db) == {"blocked": 1}
    work(db, 1)
    db.execute(SWEEP)
    assert value(db, "SELECT inputs FROM lease_next_job('node', 'later'), lease_details(lease_id)") == \
        list(range(jobs, 0, -1))


def test_one_pass_cancels_a_long_chain(db):
    def cost(jobs):
        first = last = value(db, "SELECT submit_job('0')")
        for _ in range(jobs):
            last = value(db, "SELECT submit_job('0', 'later', after_jobs => ARRAY[%s])", [last])
        db.execute(SWEEP)
        db.execute("SELECT cancel_job(%s)", [first])
        return buffers(db, SWEEP)

    assert_linear(cost(50), cost(500), "cancelling it")
    assert states(db) == {"cancelled": 550}


def test_a_completion_looks_for_dependants_only_while_some_job_has_any(db):
    def looks():
        db.execute(SWEEP)
        db.execute("SELECT submit_job('0')")
        with db.transaction():
            work(db, 1)
            return value(db, """SELECT count(*) > 0 FROM pg_locks
                                WHERE relation = 'dependencies'::regclass AND pid = pg_backend_pid()""")

    assert not looks()
    db.execute("SELECT submit_job('0', 'later', stream => 's', after_jobs => '{1}')")
    assert looks()
    db.execute("SELECT drop_stream('s')")
    db.execute(SWEEP)
    assert not looks()


def test_a_locked_job_holds_up_no_other(db, connect):
    root = value(db, "SELECT submit_job('0')")
    db.execute(FAN_OUTS["one submission"], {"root": root, "jobs": 3})
    work(db, 1)
    with connect() as forgetful, forgetful.transaction():
        forgetful.execute("SELECT alter_job(%s, priority => 1)", [root + 1])
        db.execute(SWEEP)
        assert states(db) == {"blocked": 1, "ready": 2}
    db.execute(SWEEP)
    assert states(db) == {"ready": 3}
