# Calls that lock several dependencies or barriers take them in one order, so they do not deadlock.
#
# Jobs 1 and 2 are a stream.  Job 3 waits for job 1, and job 4 for jobs 3 and 1.  A
# third session holds a row, so that the two calls are under way at the same time.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1', stream => 's'), submit_job('2', stream => 's');
    SELECT submit_job('3', after_jobs => ARRAY[1]), submit_job('4', after_jobs => ARRAY[3, 1]);
    SELECT complete_job(lease_id) FROM lease_jobs('n', 2);
    SELECT sweep();
    SELECT FROM lease_next_job('n');
    SELECT complete_job(lease_id) FROM held_leases('n');
    SELECT sweep();
    SELECT submit_job('5', stream => 't'), submit_job('6', stream => 't');
    SELECT FROM cancel_stream('t');
}
teardown { SELECT * FROM check_invariants(); }

session holder
setup { SET search_path = fairsched; BEGIN; }
step hold_barrier { SELECT FROM barriers WHERE barrier_id = 3 FOR UPDATE; }
step hold_job     { SELECT FROM job_records WHERE job_id = 5 FOR UPDATE; }
step let_go       { COMMIT; }

session first
setup { SET search_path = fairsched; }
step reject_1     { SELECT reject_result(1); }
step trim         { SELECT trim_stream('t', 2); }

session second
setup { SET search_path = fairsched; }
step reject_3     { SELECT reject_result(3); }
step submit       { SELECT submit_job('7', after_jobs => ARRAY[6, 5]); }

permutation hold_barrier reject_1 reject_3(reject_1) let_go
permutation hold_job trim submit(trim) let_go
