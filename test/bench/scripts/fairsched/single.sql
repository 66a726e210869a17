-- Lease a job, then complete it.
\set node random(0, :nodes - 1)
SELECT lease_id, payload FROM fairsched.lease_next_job(:node) \gset
SELECT fairsched.complete_job(:lease_id, :result);
