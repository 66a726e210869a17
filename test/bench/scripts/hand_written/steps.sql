-- single.sql with one statement in each pass, so that pgbench logs the time of each.
\if :holding
UPDATE jobs SET state = 'completed', result = :result WHERE id = :id AND holder = :node;
\else
\set node random(0, :nodes - 1)
UPDATE jobs SET state = 'leased', holder = :node, deadline = now() + interval '30 seconds'
WHERE id = ANY (ARRAY(SELECT id FROM jobs WHERE state = 'ready' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED))
RETURNING id, payload \gset
\endif
\set holding 1 - :holding
