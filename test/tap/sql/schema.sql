-- One line for each object of the extension, with all that an upgrade script has to get right.
SET search_path = pg_catalog;

CREATE FUNCTION pg_temp.sorted(items anyarray) RETURNS text[] LANGUAGE sql STRICT
    AS 'SELECT array_agg(i::text ORDER BY i::text) FROM unnest(items) i';

WITH relations AS (
    SELECT tableoid, * FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace
), extension AS (
    SELECT tableoid, * FROM pg_extension WHERE extname = 'fairsched'
), members AS (
    SELECT d.classid, d.objid
    FROM pg_depend d JOIN extension e ON (d.refclassid, d.refobjid) = (e.tableoid, e.oid)
    WHERE d.deptype = 'e'
), facts (classid, objid, subid, fact) AS (
    SELECT tableoid, oid, 0, extversion FROM extension
    UNION ALL
    SELECT classid, objid, 0, 'member' FROM members
    UNION ALL
    SELECT 'pg_class'::regclass, relid, 0, format('dumped %L', condition)
    FROM extension, unnest(extconfig, extcondition) marks (relid, condition)
    UNION ALL
    SELECT tableoid, oid, 0, pg_temp.sorted(nspacl)::text FROM pg_namespace WHERE nspname = 'fairsched'
    UNION ALL
    SELECT tableoid, oid, 0,
           (relpersistence, relreplident, relrowsecurity, pg_temp.sorted(reloptions), pg_temp.sorted(relacl),
            pg_get_viewdef(oid), pg_get_indexdef(oid))::text
    FROM relations
    UNION ALL
    SELECT r.tableoid, r.oid, attnum,
           (rank() OVER (PARTITION BY r.oid ORDER BY attnum), format_type(atttypid, atttypmod), attnotnull,
            attcollation::regcollation, attstorage, attidentity, attgenerated, pg_get_expr(adbin, adrelid),
            pg_temp.sorted(attacl))::text
    FROM relations r
    JOIN pg_attribute ON attrelid = r.oid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'v', 'c')
    UNION ALL
    SELECT r.tableoid, r.oid, 0, (seqtypid::regtype, seqstart, seqincrement, seqmin, seqmax, seqcache, seqcycle)::text
    FROM relations r JOIN pg_sequence ON seqrelid = r.oid
    UNION ALL
    SELECT tableoid, oid, 0, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'fairsched'::regnamespace
    UNION ALL
    SELECT t.tableoid, t.oid, 0, (tgenabled, pg_get_triggerdef(t.oid))::text
    FROM relations r JOIN pg_trigger t ON tgrelid = r.oid
    UNION ALL
    SELECT tableoid, oid, 0, (CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END, pg_temp.sorted(proacl))::text
    FROM pg_proc WHERE pronamespace = 'fairsched'::regnamespace
), objects AS (
    SELECT classid, objid, subid, string_agg(fact, ' ' ORDER BY fact) AS facts FROM facts GROUP BY 1, 2, 3
)
SELECT pg_describe_object(classid, objid, subid), translate(concat_ws(' ', facts, description), E'\n', ' ')
FROM objects
LEFT JOIN pg_description ON (classoid, objoid, objsubid) = (classid, objid, subid)
-- Which implicit types count as members depends on the server's version.
WHERE NOT EXISTS (SELECT FROM pg_type t LEFT JOIN pg_class c ON c.oid = typrelid
                  WHERE (t.tableoid, t.oid) = (classid, objid) AND (typelem <> 0 OR relkind <> 'c'));
