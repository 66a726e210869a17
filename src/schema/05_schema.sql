SET LOCAL search_path = pg_catalog, pg_temp;

/*
 * CREATE EXTENSION adopts a schema of this name if one exists.  The sweeper calls
 * functions in it as a superuser, so whoever can create objects there is one too.
 */
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_namespace n
               CROSS JOIN LATERAL (SELECT n.nspowner
                                   UNION
                                   SELECT grantee FROM aclexplode(n.nspacl) WHERE privilege_type = 'CREATE') c (role)
               WHERE n.nspname = 'fairsched' AND c.role NOT IN (SELECT oid FROM pg_roles WHERE rolsuper))
    THEN
        RAISE EXCEPTION 'schema "fairsched" can be changed by a role that is not a superuser'
            USING ERRCODE = 'insufficient_privilege',
                  HINT = 'Give the schema to a superuser, and revoke CREATE on it from other roles.';
    END IF;
END
$$;

SET LOCAL search_path = fairsched, pg_temp;
