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

/* Keeps a relation's comments in one statement.  Dropped at the end of the script. */
CREATE PROCEDURE fairsched.describe(kind text, relation text, purpose text, VARIADIC columns text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE pg_catalog.format('COMMENT ON %s fairsched.%I IS %L', kind, relation, purpose);
    FOR i IN 1 .. pg_catalog.cardinality(columns) BY 2 LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN fairsched.%I.%I IS %L', relation, columns[i], columns[i + 1]);
    END LOOP;
END
$$;
