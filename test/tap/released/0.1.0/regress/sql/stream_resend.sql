-- With first_index, a stream's batch can be sent again.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n');
PREPARE send (bigint, jsonb[]) AS SELECT * FROM submit_jobs($2, stream => 's', first_index => $1);

-- A gap is an error, and leaves no stream behind.
EXECUTE send (1, '{1}');
SELECT stream FROM stream_status;

EXECUTE send (0, '{0,1,2}');
EXECUTE send (0, '{0,1,2}');
EXECUTE send (2, '{2,3}');
EXECUTE send (5, '{5}');

-- Nor is anything added twice after trimming or closing.
SELECT complete_job(lease_id) FROM lease_next_job('n');
SELECT trim_stream('s', 1), close_stream('s');
EXECUTE send (0, '{0,1}');
EXECUTE send (3, '{3,4}');
SELECT stream_index, payload FROM jobs ORDER BY stream_index;

SELECT * FROM submit_jobs('{0}', first_index => 0);

SELECT * FROM check_invariants();
