-- What must hold for every object of the extension, whenever it was added.
\ir setup.psql

CREATE TEMP VIEW relations AS
SELECT oid::regclass AS relation, * FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace;
CREATE TEMP VIEW functions AS
SELECT oid::regprocedure AS function, * FROM pg_proc WHERE pronamespace = 'fairsched'::regnamespace;

SELECT is_empty($$SELECT function FROM functions WHERE obj_description(oid, 'pg_proc') IS NULL$$,
                'every function has a comment');
SELECT is_empty($$SELECT relation FROM relations
                  WHERE relkind IN ('r', 'v') AND obj_description(oid, 'pg_class') IS NULL
                     OR relkind = 'c' AND obj_description(reltype, 'pg_type') IS NULL$$,
                'every table, view and type has a comment');
SELECT is_empty($$SELECT relation, attname FROM relations JOIN pg_attribute ON attrelid = oid
                  WHERE relkind IN ('r', 'v', 'c') AND attnum > 0 AND col_description(oid, attnum) IS NULL$$,
                'every column has a comment');

SELECT is_empty($$SELECT relation FROM relations WHERE relkind = 'r'
                  EXCEPT SELECT conrelid FROM pg_constraint WHERE contype = 'p'$$, 'every table has a primary key');
SELECT is_empty($$SELECT conname FROM pg_constraint JOIN relations r ON r.oid = conrelid WHERE contype = 'f'$$,
                'there is no foreign key, which a parallel restore would trip over');
SELECT is_empty(format('TABLE %s', relation), format('%s has no seed row', relation)) FROM relations WHERE relkind = 'r';
SELECT set_eq($$SELECT unnest(extconfig)::regclass, unnest(extcondition) AS condition
                FROM pg_extension WHERE extname = 'fairsched'$$,
              $$SELECT relation, ''::text FROM relations WHERE relkind IN ('r', 'S')$$,
              'every table and sequence is dumped whole');
SELECT is_empty($$SELECT relation FROM relations WHERE relpersistence <> 'p'$$, 'and is logged');

SELECT is_empty($$SELECT o.identity
                  FROM pg_depend d JOIN pg_extension e ON e.oid = refobjid, pg_identify_object(classid, objid, 0) o
                  WHERE extname = 'fairsched' AND deptype = 'e' AND o.schema <> 'fairsched'$$,
                'everything is in schema fairsched');
SELECT results_eq($$SELECT oid FROM functions WHERE has_function_privilege('public', oid, 'EXECUTE')$$,
                  ARRAY['fairsched.lease_deadline'::regproc::oid], 'only one function is for PUBLIC');
SELECT is_empty($$SELECT relation FROM relations, aclexplode(relacl) WHERE grantee = 0$$, 'no relation is for PUBLIC');
SELECT ok(NOT has_schema_privilege('public', 'fairsched', 'USAGE, CREATE'), 'nor is the schema');
SELECT is_empty($$SELECT function FROM functions
                  WHERE prosecdef AND 'search_path=pg_catalog, pg_temp' <> ALL (COALESCE(proconfig, '{}'))$$,
                'a function that runs as its owner has a safe search_path');
SELECT is_empty($$SELECT function FROM functions WHERE probin IS NOT NULL AND prosrc !~ '^fairsched_\w+_v\d+$'$$,
                'every C symbol has a version');

SELECT set_eq($$SELECT rolname::text, rolcanlogin OR rolsuper OR rolcreaterole FROM pg_roles WHERE rolname ~ '^fairsched'$$,
              $$SELECT 'fairsched_' || unnest('{node,submitter,analyst,admin}'::text[]), false AS powerful$$,
              'there are four roles, which cannot log in');
SELECT is_member_of('fairsched_' || role, 'fairsched_admin') FROM unnest('{node,submitter,analyst}'::text[]) AS role;

\ir finish.psql
