-- Each client is one node.  It leases some jobs, waiting if the leaf has none in stock, and completes them.
SELECT count(*)
FROM (SELECT array_agg(lease_id) AS ids, array_agg(:result::jsonb) AS results
      FROM fairsched.lease_jobs(:client_id, :batch, wait => '0.1s') HAVING count(*) > 0) leased,
     fairsched.complete_jobs(ids, results);
