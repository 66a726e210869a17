-- explain_lease says what a request would get and why, and changes nothing.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n', capacity => 2, max_in_flight => 1), create_queue('gpu', requires => '{"gpu": true}');
PREPARE why (text) AS
SELECT would_lease, reason, weight, place_in_line, owed_ahead, retry_after > '0' AS back_off, detail
FROM explain_lease('n', $1);

EXECUTE why ('default');
SELECT nodes_waiting FROM queue_status WHERE queue = 'default';
SELECT submit_job('1'), submit_job('2');
BEGIN READ ONLY;
EXECUTE why ('default');
COMMIT;
EXECUTE why ('gpu');
EXECUTE why ('missing');

SELECT job_id FROM lease_next_job('n');
EXECUTE why ('default');
SELECT release_job(lease_id) FROM held_leases('n');

SELECT pause_queue('default');
EXECUTE why ('default');
SELECT resume_queue('default');

SELECT * FROM heartbeat('n', healthy => false);
EXECUTE why ('default');
SELECT drain_node('n');
EXECUTE why ('default');
SELECT disable_node('n', 'under review');
EXECUTE why ('default');

SELECT * FROM check_invariants();
