-- A round trip that does no work: the yardstick for calls that write nothing.
\set node random(0, :nodes - 1)
SELECT :node;
