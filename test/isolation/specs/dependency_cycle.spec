# Two transactions each submit half of a cycle, and the second is refused.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT count(submit_job('0', stream => name)) FROM unnest(ARRAY['a', 'b', 'c', 'd']) name;
    SELECT submit_job('0', stream => 'b', after_stream => 'c'), submit_job('0', stream => 'd', after_stream => 'a');
}
teardown { SELECT * FROM check_invariants(); }

session first
setup { SET search_path = fairsched; BEGIN; }
step a_after_b      { SELECT FROM submit_job('0', stream => 'a', after_stream => 'b'); }
step first_commit   { COMMIT; }
step first_rollback { ROLLBACK; }

session second
setup { SET search_path = fairsched; }
step b_after_a      { SELECT FROM submit_job('0', stream => 'b', after_stream => 'a'); }
step c_after_d      { SELECT FROM submit_job('0', stream => 'c', after_stream => 'd'); }

permutation a_after_b b_after_a first_commit
permutation a_after_b c_after_d first_commit
permutation a_after_b c_after_d first_rollback
