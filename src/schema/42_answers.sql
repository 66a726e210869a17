/* Results are shown, so unlike "jobs" this has no rows for an analyst. */
CREATE VIEW fairsched.answers WITH (security_barrier) AS
SELECT a.job_id, a.node_id, a.account, a.result, a.outcome
FROM (SELECT job_id,
             (SELECT e.node_id FROM fairsched.ended_leases e
              WHERE e.job_id = p.job_id AND e.assignment_id = p.assignment_id) AS node_id,
             account, result, 'pending' AS outcome
      FROM fairsched.job_answers p
      UNION ALL
      SELECT job_id, node_id, account, result, outcome FROM fairsched.disputed_answers) a
WHERE (SELECT fairsched.acts_for(j.owner) FROM fairsched.job_records j WHERE j.job_id = a.job_id);

CALL fairsched.describe('VIEW', 'answers',
    'The answers to jobs that have had a disagreement or wait for a quorum: a submitter''s own, or all for an admin',
    'job_id', 'The job',
    'node_id', 'The node that answered',
    'account', 'Its account when it leased',
    'result', 'What it returned',
    'outcome', 'pending, completed, outvoted, failed, cancelled or rejected');

GRANT SELECT ON fairsched.answers TO fairsched_submitter;
