"""A small database for the cases to work on, and the ways in which the rest of it can grow."""

from collections.abc import Callable

from harness import Connection

# The node "me" and the stream "film" have a job in each state.
FIXTURES = """
SELECT register_node('me', max_in_flight => 10, account => 'us'), register_node('spare', account => 'few');
SELECT register_node('other'), alter_node('other', max_in_flight => 100000);
SELECT alter_node('me', max_in_flight => 100000);
SELECT create_queue(q) FROM unnest('{empty,side,bulk,flow}'::text[]) q;
SELECT create_project('idle');
SELECT FROM submit_jobs('{1,2,3,4,5}', 'side', stream => 'film');
SELECT complete_job(lease_id, '0') FROM lease_jobs('me', 2, '{side}');
SELECT cancel_job(3);
CREATE TABLE public.held AS SELECT lease_id FROM lease_next_job('me', 'side');
SELECT submit_job('6', run_at => now() + '1 day'), submit_job('7', idempotency_key => 'key');
SELECT FROM submit_jobs('{8,9,10}');
SELECT submit_job('11', 'flow');
SELECT submit_job('0', run_at => now() + '1 day') FROM generate_series(1, 50);
"""

EACH = "FROM generate_series({first}, {last}) i"

# What a busy fleet does, with every call committed by itself.
CHURN = """
DO $$
DECLARE
    leases uuid[];
BEGIN
    FOR i IN {first} .. {last} LOOP
        PERFORM submit_job('0', 'flow', stream => 'endless'), submit_job('0', 'flow', priority => 1),
                submit_job('0', 'flow', run_at => clock_timestamp() + '2 ms');
        COMMIT;
        leases := ARRAY(SELECT lease_id FROM lease_jobs('me', 100, ARRAY['flow']));
        COMMIT;
        PERFORM heartbeat('me', leases);
        COMMIT;
        ASSERT (SELECT bool_and(accepted) FROM complete_jobs(leases));
        COMMIT;
    END LOOP;
END
$$"""


def _steps(*statements: str) -> Callable[[Connection, int, int], None]:
    def grow(db: Connection, old: int, new: int) -> None:
        for statement in statements:
            db.execute(statement.format(first=old + 1, last=new, count=new - old))
    return grow


def _submit(options: str) -> str:
    return f"SELECT FROM submit_jobs(array_fill('0'::jsonb, ARRAY[{{count}}]), {options})"


def _lease(node: str) -> str:
    return f"SELECT lease_jobs('{node}', 100, ARRAY['bulk']) FROM generate_series(1, {{count}} / 100)"


def _complete(node: str) -> str:
    return f"""SELECT complete_jobs(array_agg(lease_id)) FROM held_leases('{node}')
               WHERE queue = 'bulk' GROUP BY job_id / 1000"""


# For each dimension, its smaller size and what takes the database from one size to another.
DIMENSIONS = {
    "waiting jobs": (1000, _steps(_submit("'default'"), _submit("run_at => now() + '1 day'"))),
    "finished jobs": (1000, _steps(_submit("'bulk'"), _lease("me"), _complete("me"))),
    "a long stream": (1000, _steps(_submit("'bulk', stream => 'endless'"))),
    "streams": (500, _steps(f"SELECT submit_job('0', 'bulk', stream => 's' || i) {EACH}",
                            _lease("other"), _complete("other"))),
    "queues": (50, _steps(f"SELECT create_queue('q' || i) {EACH}",
                          f"SELECT submit_jobs(array_fill('0'::jsonb, ARRAY[20]), 'q' || i) {EACH}")),
    "own leases": (300, _steps(_submit("'bulk'"), _lease("me"))),
    "other leases": (300, _steps(_submit("'bulk'"), _lease("other"))),
    "nodes": (300, _steps(f"SELECT register_node('n' || i) {EACH}",
                          f"SELECT register_node('u' || i, account => 'us') {EACH}")),
    "old snapshot": (200, _steps(CHURN, "SELECT submit_job('0', 'flow')")),
}
