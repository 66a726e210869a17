-- One job is leased, by the index, whatever the statistics say.
\getenv top PG_ABS_SRCDIR
\i :top/sql/setup.psql

SELECT register_node('n');

-- Counts of reads are reported between transactions, so each check compares two within one.
CREATE TEMP VIEW reads AS
SELECT sum(seq_scan) AS scans, sum(seq_tup_read + idx_tup_fetch) AS rows
FROM pg_stat_xact_user_tables WHERE schemaname = 'fairsched' AND relname ~ 'job';

-- Never analysed.
SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, '{100000}'));
BEGIN;
TABLE reads \gset
SELECT job_id FROM lease_next_job('n');
SELECT scans = :scans AS by_index, rows - :rows < 2000 AS backlog_not_counted FROM reads;
COMMIT;

-- Analysed while empty.
\i :top/sql/setup.psql
SELECT register_node('n');
VACUUM ANALYZE ready_jobs, job_records, open_leases;
SELECT count(*) FROM submit_jobs(array_fill('0'::jsonb, '{100000}'));
BEGIN;
TABLE reads \gset
SELECT job_id FROM lease_jobs('n', 1);
SELECT scans = :scans AS by_index, rows - :rows < 2000 AS backlog_not_counted FROM reads;
COMMIT;
SELECT ready, leased FROM queue_status;
