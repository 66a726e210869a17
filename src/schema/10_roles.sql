/*
 * Roles belong to the cluster, so another database or a restored dump may have
 * created them already.  DROP EXTENSION leaves them in place.
 */
DO $$
DECLARE
    role_name name;
BEGIN
    FOREACH role_name IN ARRAY
        ARRAY['fairsched_node', 'fairsched_submitter', 'fairsched_analyst', 'fairsched_admin']::name[]
    LOOP
        IF pg_catalog.to_regrole(role_name::text) IS NULL THEN
            EXECUTE pg_catalog.format('CREATE ROLE %I NOLOGIN', role_name);
        END IF;
    END LOOP;

    FOREACH role_name IN ARRAY ARRAY['fairsched_node', 'fairsched_submitter', 'fairsched_analyst']::name[]
    LOOP
        IF NOT pg_catalog.pg_has_role('fairsched_admin', role_name, 'MEMBER') THEN
            EXECUTE pg_catalog.format('GRANT %I TO fairsched_admin', role_name);
        END IF;
    END LOOP;
END
$$;

GRANT USAGE ON SCHEMA fairsched TO fairsched_node, fairsched_submitter, fairsched_analyst;
