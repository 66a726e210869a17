-- Lease some jobs, waiting if the leaf has none in stock, and complete them.
\set node random(0, :nodes - 1)
SELECT count(*)
FROM (SELECT array_agg(lease_id) AS ids, array_agg(:result::jsonb) AS results
      FROM fairsched.lease_jobs(:node, :batch, wait => '0.1s') HAVING count(*) > 0) leased,
     fairsched.complete_jobs(ids, results);
