"""Empty queues and streams cost little beside one that has all the jobs, whatever the statistics say."""

import pytest

from harness.buffers import QUIET, assert_level, buffers

SETTINGS = {**QUIET, "search_path": "fairsched"}


@pytest.mark.parametrize("view, add", [
    ("queue_status", "create_queue('q' || i)"),
    ("stream_status", "submit_jobs('{}', stream => 's' || i, first_index => 0)")])
def test_empty_ones_do_not_read_the_large_one_again(db, view, add):
    for options in ("stream => 'large'", "run_at => now() + '1 day'"):
        db.execute(f"SELECT FROM submit_jobs(array_fill('0'::jsonb, '{{30000}}'), {options})")
    db.execute("ANALYZE")
    alone = buffers(db, f"TABLE {view}")

    db.execute(f"SELECT {add} FROM generate_series(1, 50) i")
    db.execute("ANALYZE")
    assert len(db.execute(f"TABLE {view}").fetchall()) == 51
    assert_level(alone, buffers(db, f"TABLE {view}"), view)
