/*
 * Repeats what users had granted and revoked.  The server takes that for the
 * extension's doing, and no command says otherwise, so its record of the initial
 * privileges is saved first and written back afterwards.  From PostgreSQL 17 on, the
 * roles in that record are in pg_shdepend too.
 */
DO $$
DECLARE
    database oid := (SELECT oid FROM pg_database WHERE datname = current_database());
    updater text := current_setting('role');
    initial pg_init_privs[] := ARRAY(SELECT i FROM pg_init_privs i);
    mentions pg_shdepend[] := ARRAY(SELECT d FROM pg_shdepend d WHERE dbid = database AND deptype = 'i');
    r record;
BEGIN
    /* A list names whoever has a grant option before those who got the right from it. */
    FOR r IN SELECT * FROM pg_temp.fairsched_user_rights u
             WHERE kind = 'TABLE' AND to_regclass(format('fairsched.%I', u.name)) IS NOT NULL
                OR kind = 'ROUTINE' AND to_regproc(format('fairsched.%I', u.name)) IS NOT NULL
             ORDER BY granted, grantor IS NOT NULL, privilege LIKE '%)', ordinality
    LOOP
        /* A grantor that can no longer name the object is replaced by the owner. */
        IF has_schema_privilege(r.grantor, 'fairsched', 'USAGE') THEN
            PERFORM set_config('role', pg_get_userbyid(r.grantor), true);
        END IF;
        EXECUTE format(CASE WHEN NOT r.granted THEN 'REVOKE %s ON %s fairsched.%I FROM %s'
                            WHEN r.is_grantable THEN 'GRANT %s ON %s fairsched.%I TO %s WITH GRANT OPTION'
                            ELSE 'GRANT %s ON %s fairsched.%I TO %s' END,
                       r.privilege, r.kind, r.name, r.grantee);
        PERFORM set_config('role', updater, true);
    END LOOP;

    DELETE FROM pg_init_privs i WHERE i::text <> ALL (initial::text[]);
    INSERT INTO pg_init_privs
    SELECT * FROM unnest(initial) i WHERE i::text NOT IN (SELECT kept::text FROM pg_init_privs kept);

    DELETE FROM pg_shdepend d WHERE dbid = database AND deptype = 'i' AND d <> ALL (mentions);
    INSERT INTO pg_shdepend SELECT * FROM unnest(mentions) EXCEPT TABLE pg_shdepend;
END
$$;

DROP TABLE pg_temp.fairsched_user_rights;
