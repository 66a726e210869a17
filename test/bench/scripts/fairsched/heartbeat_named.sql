-- Extend a node's lease by its id.  pgbench can only count, so the server puts the id together.
\set node random(0, :nodes - 1)
\set digits 100000000000 + :node
SELECT lease_id, deadline
FROM fairsched.heartbeat(:node, ARRAY[('00000000-0000-8000-8000-' || :digits::text)::uuid]);
