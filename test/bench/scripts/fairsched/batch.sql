-- Lease 100 jobs, then complete them.
\set node random(0, :nodes - 1)
SELECT array_agg(lease_id) AS ids, array_agg(payload) AS payloads FROM fairsched.lease_jobs(:node, 100) \gset
SELECT count(*) FROM fairsched.complete_jobs(:ids, :results);
