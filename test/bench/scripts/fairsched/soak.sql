-- single.sql, with a new job for each that is taken.
\set node random(0, :nodes - 1)
SELECT fairsched.submit_job(:payload);
SELECT lease_id, payload FROM fairsched.lease_next_job(:node) \gset
SELECT fairsched.complete_job(:lease_id, :result);
