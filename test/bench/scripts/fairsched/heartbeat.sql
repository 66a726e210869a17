-- Extend the leases of a node.
\set node random(0, :nodes - 1)
SELECT lease_id, deadline FROM fairsched.heartbeat(:node);
