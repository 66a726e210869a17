DROP PROCEDURE fairsched.describe;

/* Nothing is for PUBLIC, and every table and sequence holds data that pg_dump must keep. */
DO $$
DECLARE
    member record;
BEGIN
    FOR member IN
        SELECT d.objid, d.classid = 'pg_catalog.pg_proc'::regclass AS is_routine, c.relkind
        FROM pg_catalog.pg_depend d
        JOIN pg_catalog.pg_extension e ON d.refclassid = e.tableoid AND d.refobjid = e.oid
        LEFT JOIN pg_catalog.pg_class c ON d.classid = c.tableoid AND d.objid = c.oid
        WHERE e.extname = 'fairsched' AND d.deptype = 'e'
        ORDER BY d.objid
    LOOP
        IF member.is_routine THEN
            EXECUTE pg_catalog.format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', member.objid::regprocedure);
        ELSIF member.relkind IN ('r', 'S') THEN
            PERFORM pg_catalog.pg_extension_config_dump(member.objid::regclass, '');
        END IF;
    END LOOP;
END
$$;

/* The one exception.  A view calls a function with its reader's rights, and SELECT must be enough for "assignments". */
GRANT EXECUTE ON FUNCTION fairsched.lease_deadline TO PUBLIC;
