# Two calls end one lease, as when a node sends again while its first call is still under way.

setup
{
    DROP EXTENSION fairsched CASCADE;
    CREATE EXTENSION fairsched;
    SET search_path = fairsched;
}
setup
{
    SELECT register_node('n'), submit_job('1');
    SELECT job_id FROM lease_next_job('n');
}
teardown { SELECT * FROM check_invariants(); }

session first
setup { SET search_path = fairsched; }
step complete { BEGIN; SELECT complete_job(lease_id, '"first"') FROM held_leases('n'); }
step revoke   { BEGIN; SELECT disable_node('n', revoke_leases => true); }
step remove   { BEGIN; SELECT remove_node('n'); }
step commit   { COMMIT; }

session second
setup { SET search_path = fairsched; }
step resend   { SELECT complete_job(lease_id, '"second"') FROM held_leases('n'); }
step fail     { SELECT fail_job(lease_id) FROM held_leases('n'); }
step state    { SELECT state, result, outcome FROM jobs, assignments; }

permutation complete resend commit state
permutation complete fail commit state
permutation revoke resend commit state
permutation remove resend commit state
