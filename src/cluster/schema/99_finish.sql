DROP PROCEDURE fairsched_cluster.describe;

DO $$
DECLARE
    routine record;
    c       record;
    dumped  text;
BEGIN
    FOREACH dumped IN ARRAY '{leaves, placements, rejections, former_usage, link, borrowed}'::text[] LOOP
        PERFORM pg_extension_config_dump(('fairsched_cluster.' || dumped)::regclass, '');
    END LOOP;

    /* Nothing is for PUBLIC, and no body that is parsed when it runs sees its caller's search_path. */
    FOR routine IN SELECT p.oid::regprocedure AS name, l.lanname <> 'c' AND p.prosqlbody IS NULL AS parsed_late
                   FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
                   WHERE p.pronamespace = 'fairsched_cluster'::regnamespace
    LOOP
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', routine.name);
        IF routine.parsed_late THEN
            EXECUTE format('ALTER ROUTINE %s SET search_path = pg_catalog, pg_temp SET jit = off', routine.name);
        END IF;
    END LOOP;

    /* The other columns mean what they do on one server. */
    FOR c IN SELECT t.attrelid::regclass AS relation, t.attname, col_description(s.attrelid, s.attnum) AS description
             FROM (VALUES ('fairsched_cluster.node_usage'::regclass, 'fairsched.node_usage'::regclass),
                          ('fairsched_cluster.former_usage', 'fairsched.node_usage'),
                          ('fairsched_cluster.fairness_summary', 'fairsched.fairness')) pair (target, source)
             JOIN pg_attribute t ON t.attrelid = pair.target
             JOIN pg_attribute s ON s.attrelid = pair.source AND s.attname = t.attname
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', c.relation, c.attname, c.description);
    END LOOP;
END
$$;
