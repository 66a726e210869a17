-- Complete the last job and lease the next.  The outer join fixes that order.
-- Each client is one node, and starts with a lease_id that names no lease.
SELECT accepted, lease_id, payload
FROM fairsched.complete_job(:lease_id, :result) accepted
LEFT JOIN fairsched.lease_next_job(:client_id) ON true \gset
