-- Lease 100 jobs, then complete them.
\set node random(0, :nodes - 1)
WITH leased AS (
    UPDATE jobs SET state = 'leased', holder = :node, deadline = now() + interval '30 seconds'
    WHERE id = ANY (ARRAY(SELECT id FROM jobs WHERE state = 'ready' ORDER BY id LIMIT 100 FOR UPDATE SKIP LOCKED))
    RETURNING id, payload)
SELECT array_agg(id) AS ids, array_agg(payload) AS payloads FROM leased \gset
UPDATE jobs SET state = 'completed', result = done.result
FROM ROWS FROM (unnest(CAST(:ids AS bigint[])), unnest(CAST(:results AS jsonb[]))) done (id, result)
WHERE jobs.id = done.id AND holder = :node;
