/*
 * catalog.c
 *     The extension as it is installed in this database.
 *
 * What is cached here stands or falls with the table "nodes": dropping the
 * extension or giving it away invalidates that relation too.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "store/catalog.h"

static Catalog	  catalog;
static Oid		  nodes_relid;
static ArrayType *relations; /* the OIDs of its tables and sequences */
static bool		  valid;

static void
catalog_invalidate(Datum arg, Oid relid)
{
	if (!OidIsValid(relid) || relid == nodes_relid)
		valid = false;
}

/* Nothing else tells other backends of an ALTER EXTENSION UPDATE that leaves "nodes" alone. */
void
catalog_note_altered_extension(Oid extension)
{
	if (extension == get_extension_oid("fairsched", true))
		CacheInvalidateRelcacheAll();
}

void
catalog_report_damage(const char *name)
{
	ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("relation \"fairsched.%s\" is missing or is not as fairsched %s expects", name,
						   FAIRSCHED_VERSION),
					errhint("Run ALTER EXTENSION fairsched UPDATE, or undo the change to the relation.")));
}

/* The extension registers every table and sequence for pg_dump. */
static void
catalog_keep_relations(HeapTuple extension, TupleDesc descriptor)
{
	bool		  isnull;
	Datum		  config = heap_getattr(extension, Anum_pg_extension_extconfig, descriptor, &isnull);
	MemoryContext caller = MemoryContextSwitchTo(CacheMemoryContext);
	ArrayType	 *fresh = isnull ? construct_empty_array(OIDOID) : DatumGetArrayTypePCopy(config);

	MemoryContextSwitchTo(caller);
	if (relations != NULL)
		pfree(relations);
	relations = fresh;
}

/* Fills in the extension and its schema, and returns its version, or NULL. */
static char *
catalog_read_extension(void)
{
	Relation	extensions = table_open(ExtensionRelationId, AccessShareLock);
	char	   *version = NULL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("fairsched"));
	scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
	{
		bool isnull;

		catalog.extension = ((Form_pg_extension) GETSTRUCT(tuple))->oid;
		catalog.schema = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
		catalog_keep_relations(tuple, RelationGetDescr(extensions));
		version = TextDatumGetCString(
			heap_getattr(tuple, Anum_pg_extension_extversion, RelationGetDescr(extensions), &isnull));
	}
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);
	return version;
}

static void
catalog_check_version(const char *version)
{
	if (version == NULL)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("extension \"fairsched\" is not installed in this database"),
						errhint("Run CREATE EXTENSION fairsched.")));

	if (strcmp(version, FAIRSCHED_VERSION) != 0)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("the fairsched library is version %s, but the schema is version %s",
						FAIRSCHED_VERSION, version),
				 errhint("Run ALTER EXTENSION fairsched UPDATE, or restart the server if the schema is "
						 "the newer.")));
}

static void
catalog_load(void)
{
	static bool listening;
	HeapTuple	tuple;

	if (!listening)
		CacheRegisterRelcacheCallback(catalog_invalidate, (Datum) 0);
	listening = true;

	catalog_check_version(catalog_read_extension());

	nodes_relid = get_relname_relid("nodes", catalog.schema);
	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(nodes_relid));
	if (!HeapTupleIsValid(tuple))
		catalog_report_damage("nodes");
	catalog.owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	ReleaseSysCache(tuple);
	valid = true;
}

/* Raises an error unless the schema is the one that this library was built for. */
const Catalog *
catalog_get(void)
{
	if (!valid)
		catalog_load();
	return &catalog;
}

/*
 * Keeps the extension from being dropped until this transaction ends, without
 * waiting.  A worker that locked its tables one by one could deadlock with
 * DROP EXTENSION.
 */
CatalogPin
catalog_pin(void)
{
	Oid			extension;
	const char *version;
	LOCKTAG		tag;

	InvalidateCatalogSnapshot();
	extension = get_extension_oid("fairsched", true);
	if (!OidIsValid(extension))
		return CATALOG_ABSENT;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, ExtensionRelationId, extension, 0);
	if (LockAcquire(&tag, AccessShareLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
		return CATALOG_CHANGING;

	AcceptInvalidationMessages();
	InvalidateCatalogSnapshot();
	version = catalog_read_extension();
	if (version == NULL || catalog.extension != extension)
		return CATALOG_CHANGING;
	return strcmp(version, FAIRSCHED_VERSION) == 0 ? CATALOG_PINNED : CATALOG_OTHER_VERSION;
}

/*
 * The role that SQL over several tables runs as.  It runs their triggers and
 * constraints too, so it must have no right that any of their owners lacks.
 */
Oid
catalog_common_owner(void)
{
	Oid		   owner = catalog_get()->owner;
	const Oid *relids = (const Oid *) ARR_DATA_PTR(relations);
	int		   count = ArrayGetNItems(ARR_NDIM(relations), ARR_DIMS(relations));

	for (int i = 0; i < count; i++)
	{
		HeapTuple	  tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relids[i]));
		Form_pg_class form;

		if (!HeapTupleIsValid(tuple))
			continue;
		form = (Form_pg_class) GETSTRUCT(tuple);
		if (form->relkind == RELKIND_RELATION && !has_privs_of_role(form->relowner, owner))
			ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
							errmsg("tables \"fairsched.nodes\" and \"fairsched.%s\" have different owners",
								   NameStr(form->relname)),
							errhint("Give all of fairsched's tables to one role.")));
		ReleaseSysCache(tuple);
	}
	return owner;
}

Oid
catalog_relation(const char *name)
{
	Oid relid = get_relname_relid(name, catalog_get()->schema);

	if (!OidIsValid(relid))
		catalog_report_damage(name);
	return relid;
}

int64
catalog_next_value(Sequence *sequence)
{
	if (sequence->extension != catalog_get()->extension)
	{
		sequence->relid = catalog_relation(sequence->name);
		sequence->extension = catalog.extension;
	}
	return nextval_internal(sequence->relid, false);
}
