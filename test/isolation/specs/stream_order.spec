# A stream is numbered in the order of commit, so a reader sees no gap and skips nothing.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n');
}
teardown { SELECT * FROM check_invariants(); }

session slow
setup { SET search_path = fairsched; }
step create    { SELECT count(*) FROM submit_jobs(ARRAY[]::jsonb[], stream => 's'); }
step slow      { BEGIN; SELECT stream_index FROM submit_jobs(ARRAY['1', '2']::jsonb[], stream => 's', first_index => 0); }
step close     { BEGIN; SELECT close_stream('s'); }
step commit    { COMMIT; }
step rollback  { ROLLBACK; }

session quick
setup { SET search_path = fairsched; }
step quick     { SELECT stream_index FROM submit_jobs(ARRAY['3']::jsonb[], stream => 's'); }
step resend    { SELECT stream_index FROM submit_jobs(ARRAY['1', '2', '3']::jsonb[], stream => 's', first_index => 0); }
step elsewhere { SELECT stream_index FROM submit_jobs(ARRAY['9']::jsonb[], stream => 'other'); }

session reader
setup { SET search_path = fairsched; }
step work      { SELECT count(complete_job(lease_id, payload)) FROM lease_jobs('n', 4); }
step read      { SELECT stream_index, result FROM results_in_order('s'); }

# Only submitters to the same stream wait.
permutation create slow elsewhere quick work read commit work read
permutation create slow quick rollback work read

# The same, while the stream itself is being created.
permutation slow quick rollback work read
permutation slow resend commit work read

permutation create close quick commit
