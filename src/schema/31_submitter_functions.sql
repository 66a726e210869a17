/* What submitters call. */
CREATE FUNCTION fairsched.submit_job(
        payload jsonb, queue text DEFAULT 'default', priority integer DEFAULT 0, cost float8 DEFAULT 1,
        run_at timestamptz DEFAULT NULL, stream text DEFAULT NULL, lease_duration interval DEFAULT NULL,
        max_attempts integer DEFAULT NULL, quorum integer DEFAULT NULL, idempotency_key text DEFAULT NULL,
        project text DEFAULT NULL, expires_at timestamptz DEFAULT NULL, max_runtime interval DEFAULT NULL,
        after_jobs bigint[] DEFAULT NULL, after_stream text DEFAULT NULL, with_inputs boolean DEFAULT true)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_submit_job_v2' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.submit_job IS
    'Submits a job and returns its id; with a key already in use, returns that job''s id';

CREATE FUNCTION fairsched.submit_jobs(
        payloads jsonb[], queue text DEFAULT 'default', priority integer DEFAULT 0, cost float8 DEFAULT 1,
        run_at timestamptz DEFAULT NULL, stream text DEFAULT NULL, lease_duration interval DEFAULT NULL,
        max_attempts integer DEFAULT NULL, quorum integer DEFAULT NULL, first_index bigint DEFAULT NULL,
        project text DEFAULT NULL, expires_at timestamptz DEFAULT NULL, max_runtime interval DEFAULT NULL,
        after_jobs bigint[] DEFAULT NULL, after_stream text DEFAULT NULL, with_inputs boolean DEFAULT true,
        costs float8[] DEFAULT NULL)
    RETURNS TABLE (ordinal integer, job_id bigint, stream_index bigint)
    AS 'MODULE_PATHNAME', 'fairsched_submit_jobs_v2' LANGUAGE C COST 100 ROWS 100;
COMMENT ON FUNCTION fairsched.submit_jobs IS
    'Submits many jobs; with first_index, a stream''s batch may safely be sent again';

CREATE FUNCTION fairsched.results_in_order(stream text, from_index bigint DEFAULT 0, max_rows integer DEFAULT 1000)
    RETURNS TABLE (stream_index bigint, job_id bigint, state text, result jsonb, error text)
    AS 'MODULE_PATHNAME', 'fairsched_results_in_order_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.results_in_order IS
    'A stream''s finished jobs from from_index, up to the first unfinished one';

CREATE FUNCTION fairsched.await_results(
        stream text, from_index bigint DEFAULT 0, max_rows integer DEFAULT 1000, wait interval DEFAULT '2s')
    RETURNS TABLE (stream_index bigint, job_id bigint, state text, result jsonb, error text)
    AS 'MODULE_PATHNAME', 'fairsched_await_results_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.await_results IS
    'As results_in_order, but waits a while for the job at from_index to finish';

CREATE FUNCTION fairsched.alter_job(job_id bigint, priority integer DEFAULT NULL, run_at timestamptz DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_alter_job_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.alter_job IS
    'Changes what is given of a job that is waiting; false if it is leased or has finished';

CREATE FUNCTION fairsched.cancel_job(job_id bigint)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_cancel_job_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.cancel_job IS
    'Cancels a job and ends its leases; false if it has finished';

CREATE FUNCTION fairsched.retry_job(job_id bigint)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_retry_job_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.retry_job IS
    'Makes a failed or cancelled job ready again, with fresh budgets';

CREATE FUNCTION fairsched.reject_result(job_id bigint, reason text DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_reject_result_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.reject_result IS
    'Discards a completed job''s result, at the cost of its nodes, and has it done again';

CREATE FUNCTION fairsched.close_stream(stream text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_close_stream_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.close_stream IS
    'Marks a stream as having all its jobs';

CREATE FUNCTION fairsched.cancel_stream(stream text)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_cancel_stream_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.cancel_stream IS
    'Cancels a stream''s unfinished jobs, and returns their number';

CREATE FUNCTION fairsched.retry_stream(stream text)
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'fairsched_retry_stream_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.retry_stream IS
    'Retries a stream''s failed and cancelled jobs, and returns their number';

CREATE FUNCTION fairsched.trim_stream(stream text, before_index bigint)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_trim_stream_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.trim_stream IS
    'Deletes a stream''s jobs below before_index, all of which must have finished';

CREATE FUNCTION fairsched.drop_stream(stream text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_drop_stream_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.drop_stream IS
    'Cancels a stream''s unfinished jobs, and deletes it with all its jobs';

GRANT EXECUTE ON FUNCTION
    fairsched.submit_job, fairsched.submit_jobs, fairsched.results_in_order, fairsched.cancel_job,
    fairsched.retry_job, fairsched.reject_result, fairsched.close_stream, fairsched.trim_stream,
    fairsched.drop_stream, fairsched.alter_job, fairsched.await_results, fairsched.cancel_stream,
    fairsched.retry_stream
    TO fairsched_submitter;
