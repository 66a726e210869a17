SET LOCAL search_path = pg_catalog, pg_temp;

/* The sweeper and the relay call functions in this schema as a superuser. */
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_namespace n
               LEFT JOIN aclexplode(n.nspacl) a ON a.privilege_type = 'CREATE'
               WHERE n.nspname = 'fairsched_cluster'
                 AND NOT ARRAY[n.nspowner, COALESCE(a.grantee, n.nspowner)]
                         <@ ARRAY(SELECT oid FROM pg_roles WHERE rolsuper))
    THEN
        RAISE insufficient_privilege
            USING MESSAGE = 'schema "fairsched_cluster" can be changed by a role that is not a superuser',
                  HINT = 'Give the schema to a superuser, and revoke CREATE on it from other roles.';
    END IF;

    /* What one server of a cluster logs in as at another. */
    IF to_regrole('fairsched_peer') IS NULL THEN
        CREATE ROLE fairsched_peer NOLOGIN;
    END IF;
END
$$;

GRANT USAGE ON SCHEMA fairsched_cluster TO fairsched_node, fairsched_analyst, fairsched_peer;

/* Comments on a relation and its columns.  Dropped at the end of the script. */
CREATE PROCEDURE fairsched_cluster.describe(kind text, relation text, purpose text, VARIADIC columns text[])
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('COMMENT ON %s fairsched_cluster.%I IS %L', kind, relation, purpose);
    FOR i IN 1 .. cardinality(columns) BY 2 LOOP
        EXECUTE format('COMMENT ON COLUMN fairsched_cluster.%I.%I IS %L', relation, columns[i], columns[i + 1]);
    END LOOP;
END
$$;
