/*
 * Makes way for routines with other arguments or results.  The old ones cannot be
 * dropped yet: views and SQL bodies depend on them until those are replaced.
 */
CREATE PROCEDURE fairsched.retire(VARIADIC names name[])
LANGUAGE plpgsql AS $$
DECLARE
    routine oid;
BEGIN
    FOR routine IN SELECT oid FROM pg_proc WHERE pronamespace = 'fairsched'::regnamespace AND proname = ANY (names)
    LOOP
        EXECUTE (SELECT format('ALTER ROUTINE %s RENAME TO %I', oid::regprocedure, 'retired ' || proname)
                 FROM pg_proc WHERE oid = routine);
    END LOOP;
END
$$;
