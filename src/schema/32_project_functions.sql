/* What admins call to manage projects. */
CREATE FUNCTION fairsched.create_project(
        project text, share float8 DEFAULT 1, owner regrole DEFAULT NULL, max_running integer DEFAULT NULL,
        if_not_exists boolean DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_create_project_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.create_project IS
    'Creates a project';

CREATE FUNCTION fairsched.alter_project(
        project text, share float8 DEFAULT NULL, owner regrole DEFAULT NULL, max_running integer DEFAULT NULL,
        reset text[] DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_alter_project_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.alter_project IS
    'Changes the settings that are given, and returns those named in reset to their defaults';

CREATE FUNCTION fairsched.pause_project(project text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_pause_project_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.pause_project IS
    'Stops lending a project''s jobs, in every queue; open leases go on';

CREATE FUNCTION fairsched.resume_project(project text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_resume_project_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.resume_project IS
    'Lends a paused project''s jobs again';

CREATE FUNCTION fairsched.drop_project(project text)
    RETURNS void
    AS 'MODULE_PATHNAME', 'fairsched_drop_project_v1' LANGUAGE C COST 100;
COMMENT ON FUNCTION fairsched.drop_project IS
    'Drops a project that has no unfinished jobs; its history stays';

GRANT EXECUTE ON FUNCTION
    fairsched.create_project, fairsched.alter_project, fairsched.pause_project, fairsched.resume_project,
    fairsched.drop_project
    TO fairsched_admin;
