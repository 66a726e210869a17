/*
 * Notes what users have granted and revoked, and undoes it until the end of the script.
 *
 * Otherwise the script's own grants would overrule theirs, and a retired function
 * would take theirs with it.  A GRANT in an extension's script also copies the whole
 * list into pg_init_privs, and pg_dump omits what it finds there.
 */
CREATE TEMPORARY TABLE fairsched_user_rights AS
WITH objects (classid, objid, subid, kind, name, column_name, owner, acl, default_kind) AS (
    SELECT tableoid, oid, 0, 'ROUTINE', proname, ''::name, proowner, proacl, 'f' FROM pg_proc
    UNION ALL
    SELECT tableoid, oid, 0, 'TABLE', relname, '', relowner, relacl, CASE relkind WHEN 'S' THEN 's' ELSE 'r' END
    FROM pg_class
    UNION ALL
    SELECT c.tableoid, c.oid, attnum, 'TABLE', relname, attname, relowner, attacl, 'c'
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE attacl IS NOT NULL AND NOT attisdropped
), members AS (
    SELECT o.*, initprivs, acldefault(default_kind::"char", owner) AS default_acl
    FROM objects o
    JOIN pg_depend d USING (classid, objid)
    JOIN pg_extension e ON (e.tableoid, e.oid) = (d.refclassid, d.refobjid)
    LEFT JOIN pg_init_privs i ON (i.classoid, i.objoid, i.objsubid) = (o.classid, o.objid, o.subid)
    WHERE extname = 'fairsched' AND deptype = 'e'
), present AS (
    SELECT kind, name, column_name, owner, a.*
    FROM members, aclexplode(COALESCE(acl, CASE WHEN subid = 0 THEN default_acl END)) WITH ORDINALITY a
), initial AS (
    /* The first owner granted all of these, and a later owner has taken its place. */
    SELECT kind, name, column_name, owner, owner AS grantor,
           CASE grantee WHEN grantor THEN owner ELSE grantee END AS grantee, privilege_type, is_grantable
    FROM members, aclexplode(COALESCE(initprivs, CASE WHEN subid = 0 THEN default_acl END))
)
SELECT kind, name, p.name IS NOT NULL AS granted, ordinality, is_grantable, NULLIF(grantor, owner) AS grantor,
       CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee,
       privilege_type || COALESCE(' (' || quote_ident(NULLIF(column_name, '')) || ')', '') AS privilege
FROM present p
FULL JOIN initial i USING (kind, name, column_name, owner, grantor, grantee, privilege_type, is_grantable)
WHERE p.name IS NULL OR i.name IS NULL;

ALTER EXTENSION fairsched DROP TABLE pg_temp.fairsched_user_rights;

DO $$
DECLARE
    r record;
BEGIN
    /* CASCADE reaches what others than the owner granted. */
    FOR r IN SELECT * FROM pg_temp.fairsched_user_rights WHERE grantor IS NULL ORDER BY granted DESC LOOP
        EXECUTE format(CASE WHEN r.granted THEN 'REVOKE %s ON %s fairsched.%I FROM %s CASCADE'
                            ELSE 'GRANT %s ON %s fairsched.%I TO %s' END,
                       r.privilege, r.kind, r.name, r.grantee);
    END LOOP;
END
$$;
