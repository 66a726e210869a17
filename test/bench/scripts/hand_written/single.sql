-- Lease a job, then complete it.  Completing tests the holder and not the state,
-- which would tempt the planner to read all of jobs_leased.
\set node random(0, :nodes - 1)
UPDATE jobs SET state = 'leased', holder = :node, deadline = now() + interval '30 seconds'
WHERE id = ANY (ARRAY(SELECT id FROM jobs WHERE state = 'ready' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED))
RETURNING id, payload \gset
UPDATE jobs SET state = 'completed', result = :result WHERE id = :id AND holder = :node;
