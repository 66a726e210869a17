/* In one statement, since they may depend on one another.  Never with CASCADE, which would take users' objects. */
DO $$
BEGIN
    EXECUTE (SELECT 'DROP ROUTINE ' || string_agg(oid::regprocedure::text, ', ')
             FROM pg_proc
             WHERE pronamespace = 'fairsched'::regnamespace AND (proname LIKE 'retired %' OR proname = 'retire'));
END
$$;
