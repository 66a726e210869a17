-- A poll that finds no job, and a heartbeat from a node that holds one.
\set node random(0, :nodes - 1)
SELECT lease_id, payload FROM fairsched.lease_next_job(:node);
SELECT lease_id, deadline FROM fairsched.heartbeat(:node);
