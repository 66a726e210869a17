/*
 * What nodes call.  The functions of the interface are not STRICT, so that a
 * NULL gets an error and not silence.  Those that change something have
 * COST 100, by which src/api/where.c knows to call them last in a WHERE.
 */
CREATE FUNCTION fairsched.register_node(
        node_id text, capacity float8 DEFAULT NULL, max_in_flight integer DEFAULT NULL,
        labels jsonb DEFAULT NULL, account text DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_register_node_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.register_node IS
    'Registers a node, or changes what it declares and ends its drain';

CREATE FUNCTION fairsched.lease_next_job(node_id text, queue text DEFAULT 'default', wait interval DEFAULT '0')
    RETURNS SETOF fairsched.lease
    AS 'MODULE_PATHNAME', 'fairsched_lease_next_job_v1' LANGUAGE C COST 100 ROWS 1;
COMMENT ON FUNCTION fairsched.lease_next_job IS
    'Leases one job, if there is one and it is this node''s turn';

CREATE FUNCTION fairsched.lease_jobs(
        node_id text, max_jobs integer, queues text[] DEFAULT '{default}', wait interval DEFAULT '0')
    RETURNS SETOF fairsched.lease
    AS 'MODULE_PATHNAME', 'fairsched_lease_jobs_v1' LANGUAGE C COST 100 ROWS 10;
COMMENT ON FUNCTION fairsched.lease_jobs IS
    'Leases up to max_jobs jobs, from queues in order of preference';

CREATE FUNCTION fairsched.heartbeat(node_id text, lease_ids uuid[] DEFAULT NULL, healthy boolean DEFAULT NULL)
    RETURNS TABLE (lease_id uuid, deadline timestamptz)
    AS 'MODULE_PATHNAME', 'fairsched_heartbeat_v1' LANGUAGE C COST 100 ROWS 10;
COMMENT ON FUNCTION fairsched.heartbeat IS
    'Extends a node''s leases (NULL: all of them), and takes its word on its health';

CREATE FUNCTION fairsched.held_leases(node_id text)
    RETURNS SETOF fairsched.lease
    AS 'MODULE_PATHNAME', 'fairsched_held_leases_v1' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION fairsched.held_leases IS
    'The leases that a node holds';

CREATE FUNCTION fairsched.save_progress(lease_id uuid, progress float8 DEFAULT NULL, checkpoint jsonb DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_save_progress_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.save_progress IS
    'Stores how far a job has come, from 0 to 1, and a checkpoint, and extends the lease; false if that is lost';

CREATE FUNCTION fairsched.lease_details(lease_id uuid)
    RETURNS TABLE (project text, progress float8, checkpoint jsonb, inputs jsonb, ends_at timestamptz)
    AS 'MODULE_PATHNAME', 'fairsched_lease_details_v1' LANGUAGE C ROWS 1;
COMMENT ON FUNCTION fairsched.lease_details IS
    'Where a lease is to begin and when it must end at the latest; no row if it has ended';

CREATE FUNCTION fairsched.complete_job(lease_id uuid, result jsonb DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_complete_job_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.complete_job IS
    'Returns a job''s result; false if the lease has ended without one';

CREATE FUNCTION fairsched.complete_jobs(lease_ids uuid[], results jsonb[] DEFAULT NULL)
    RETURNS TABLE (lease_id uuid, accepted boolean, reason text)
    AS 'MODULE_PATHNAME', 'fairsched_complete_jobs_v1' LANGUAGE C COST 100 ROWS 10;
COMMENT ON FUNCTION fairsched.complete_jobs IS
    'Returns many results at once';

CREATE FUNCTION fairsched.fail_job(lease_id uuid, error text DEFAULT NULL, permanent boolean DEFAULT false)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_fail_job_v2' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.fail_job IS
    'Reports a failure; the job is retried after a backoff, within max_attempts. permanent blames the job''s input';

CREATE FUNCTION fairsched.release_job(lease_id uuid)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'fairsched_release_job_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.release_job IS
    'Gives a job back, at no cost to the job or the node';

CREATE FUNCTION fairsched.drain_node(node_id text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_drain_node_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.drain_node IS
    'Lends a node nothing more until it registers again';

CREATE FUNCTION fairsched.unregister_node(node_id text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_unregister_node_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.unregister_node IS
    'Gives a node''s leases back and removes it; what was held against it is remembered';

CREATE FUNCTION fairsched.explain_lease(
        node_id text, queue text DEFAULT 'default',
        OUT would_lease boolean, OUT reason text, OUT weight float8, OUT standing float8,
        OUT place_in_line bigint, OUT owed_ahead bigint, OUT retry_after interval, OUT detail text)
    AS 'MODULE_PATHNAME', 'fairsched_explain_lease_v1' LANGUAGE C;
COMMENT ON FUNCTION fairsched.explain_lease IS
    'What lease_next_job would do now, and why; changes nothing';

GRANT EXECUTE ON FUNCTION
    fairsched.register_node, fairsched.lease_next_job, fairsched.lease_jobs, fairsched.heartbeat,
    fairsched.held_leases, fairsched.complete_job, fairsched.complete_jobs, fairsched.fail_job,
    fairsched.release_job, fairsched.drain_node, fairsched.unregister_node, fairsched.explain_lease,
    fairsched.save_progress, fairsched.lease_details
    TO fairsched_node;
