# A dependency ends while its dependant is being submitted, and the dependant
# still hears of it, whichever begins first and whichever commits first.
#
# The background sweeper may do the work too, so "settle" sweeps until none is left.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1', stream => 's'), close_stream('s');
    SELECT job_id FROM lease_next_job('n');
    SELECT sweep();
    CREATE OR REPLACE PROCEDURE public.settle() LANGUAGE plpgsql AS $$
    BEGIN
        LOOP
            PERFORM fairsched.sweep();
            COMMIT;
            EXIT WHEN NOT EXISTS (SELECT FROM fairsched.dependency_steps)
                  AND NOT EXISTS (SELECT FROM fairsched.streams s LEFT JOIN fairsched.awaited_streams a USING (stream),
                                              fairsched.job_results
                                  WHERE job_id = 1 AND (a.state = 'waiting' OR NOT s.finished));
        END LOOP;
    END $$;
}
teardown { DROP PROCEDURE public.settle; SELECT * FROM check_invariants(); }

session node
setup { SET search_path = fairsched; }
step node_begin      { BEGIN; }
step node_snapshot   { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; }
step complete        { SELECT complete_job(lease_id, '"done"') FROM held_leases('n'); }
step cancel          { SELECT cancel_job(1); }
step reject          { SELECT reject_result(1); }
step trim            { SELECT trim_stream('s', 1); }
step drop            { SELECT drop_stream('s'); }
step node_commit     { COMMIT; }
step node_rollback   { ROLLBACK; }

session submitter
setup { SET search_path = fairsched; }
step submit_begin    { BEGIN; }
step after_job       { SELECT submit_job('2', after_jobs => ARRAY[1]); }
step after_stream    { SELECT submit_job('2', after_stream => 's'); }
step submit_commit   { COMMIT; }

session sweeper
setup { SET search_path = fairsched; }
step sweep           { SELECT sweep(); }
step settle          { CALL public.settle(); }
step state           { SELECT state, error FROM jobs WHERE payload = '2'; }

# The result is stored first, and committed last.
permutation node_begin complete after_job sweep state node_commit settle state
permutation node_begin complete after_job sweep node_rollback settle state
permutation node_begin complete after_stream sweep state node_commit settle state
permutation node_begin cancel after_job sweep state node_commit settle state

# The dependant is stored first, and committed last.
permutation submit_begin after_job complete sweep submit_commit settle state
permutation submit_begin after_stream complete sweep submit_commit settle state

# The node's snapshot is older than the dependant, which the sweeper has seen to.
permutation node_snapshot after_job settle complete node_commit settle state

# The result is being taken back.
permutation complete node_begin reject after_job sweep state node_commit settle state
permutation complete node_begin reject after_job sweep node_rollback settle state
permutation complete settle node_snapshot after_job settle reject node_rollback state

# The dependency is being deleted.
permutation complete submit_begin after_job trim submit_commit settle state
permutation complete node_begin trim after_job node_commit
permutation submit_begin after_stream drop submit_commit settle state
