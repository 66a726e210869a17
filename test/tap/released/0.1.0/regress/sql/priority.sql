-- Priority is a head start in the queue, so that no job starves.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', max_in_flight => 10);
SELECT submit_job('"first"'), submit_job('"low"', priority => -1), submit_job('"second"'),
       submit_job('"high"', priority => 1), submit_job('"highest"', priority => 2147483647),
       submit_job('"lowest"', priority => -2147483647 - 1);
SELECT payload, complete_job(lease_id) FROM lease_jobs('n', 10);

-- With no step, priority counts for nothing.
SET fairsched.priority_step = 0;
SELECT submit_job('"first"'), submit_job('"high"', priority => 10);
SELECT payload, complete_job(lease_id) FROM lease_jobs('n', 10);

-- Under a steady flow of priority 10, a job of priority 0 runs once it has waited ten steps.
SET fairsched.priority_step = '5ms';
DO $$
DECLARE
    humble bigint := submit_job('"humble"');
    lease  lease;
BEGIN
    FOR round IN 1 .. 20000 LOOP
        PERFORM submit_job('"urgent"', priority => 10);
        lease := poll_for_job('n');
        PERFORM complete_job(lease.lease_id);
        EXIT WHEN lease.job_id = humble;
    END LOOP;
END
$$;
SELECT state, finished_at - submitted_at >= '50 ms' AS waited_ten_steps FROM jobs WHERE payload = '"humble"';

SELECT * FROM check_invariants();
