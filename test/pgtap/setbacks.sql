-- Long errors, long backoffs and long leases.
\ir setup.psql

ALTER SYSTEM SET fairsched.quarantine_after = 0;
ALTER SYSTEM SET fairsched.retry_backoff = '1d';
ALTER SYSTEM SET fairsched.max_runtime = '1h';
\ir reload.psql
SELECT register_node('n') \gset

CREATE FUNCTION public.error_after(error text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    job bigint := submit_job('0', max_attempts => 1);
BEGIN
    ASSERT fail_job((SELECT lease_id FROM lease_next_job('n')), error);
    RETURN (SELECT j.error FROM jobs j JOIN assignments a USING (job_id, error) WHERE job_id = job AND state = 'failed');
END
$$;

SELECT ok(error_after(repeat('x', 65536)) = repeat('x', 65536), 'an error of 64 kB is kept whole');
SELECT ok(error_after(repeat('x', 81000)) = repeat('x', 65536), 'a longer one is cut, and the failure counts');
SELECT ok(error_after(repeat('x', kept) || repeat('😀', 9)) = repeat('x', kept) || repeat('😀', (65536 - kept) / 4),
          format('it is cut between characters, with %s bytes to spare', 65536 - kept))
FROM generate_series(65532, 65535) kept;

CREATE TABLE public.traces AS SELECT repeat('line ', 2000000) AS trace;
SELECT ok(error_after(trace) = left(trace, 65536), 'so is one that is stored compressed') FROM traces;

SELECT submit_job('0') AS job \gset
UPDATE job_records SET failures = 3, max_attempts = 10 WHERE job_id = :job;
SELECT fail_job(lease_id) FROM lease_next_job('n') \gset
SELECT ok(run_at - now() BETWEEN '11 hours' AND '1 day', 'a retry_backoff of over an hour is neither cut nor doubled')
FROM jobs WHERE job_id = :job;

SELECT submit_job('0', lease_duration => '1 day') \gset
SELECT is(lease_duration, '1 hour', 'a lease that max_runtime cuts short reports that') FROM lease_next_job('n');
UPDATE open_leases SET lease_duration = '1 day';
SELECT is(lease_duration, '1 hour', 'so does held_leases, for one that was stored uncut') FROM held_leases('n');
SELECT is(h.deadline, a.assigned_at + '1 hour', 'and a heartbeat takes it no further')
FROM heartbeat('n') h, assignments a WHERE a.outcome IS NULL;

\ir finish.psql
