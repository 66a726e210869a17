-- Ask for a job, whatever the answer.
\set node random(0, :nodes - 1)
SELECT lease_id, payload FROM fairsched.lease_next_job(:node);
