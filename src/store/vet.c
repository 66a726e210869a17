/*
 * vet.c
 *     Refuses what the executor would do for a table and the store cannot.
 *
 * The engine relies on a row being stored as it was given, and on finding every
 * row in the table itself.  BEFORE triggers and rules are refused when they are
 * created.  Everything is refused when the table is used, however it got there.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_trigger.h"
#include "commands/extension.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/vet.h"

static void
vet_refuse(Oid relid, const char *feature, const char *hint)
{
	ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("table \"fairsched.%s\" cannot have %s", get_rel_name(relid), feature),
					errhint("%s", hint)));
}

static void
vet_refuse_trigger(Oid relid, const char *name)
{
	vet_refuse(relid, psprintf("BEFORE trigger \"%s\"", name),
			   "Use an AFTER trigger or a CHECK constraint instead.");
}

static void
vet_refuse_rules(Oid relid)
{
	vet_refuse(relid, "rules", "Use an AFTER trigger instead.");
}

/* Before a table is read or written. */
void
vet_table(Relation relation)
{
	Oid			  relid = RelationGetRelid(relation);
	Form_pg_class form = relation->rd_rel;

	/* Callers have no rights on the tables.  The store uses the owner's, whom policies bind only if forced. */
	if (form->relrowsecurity && form->relforcerowsecurity)
		vet_refuse(relid, "forced row-level security", "Run ALTER TABLE ... NO FORCE ROW LEVEL SECURITY.");
	if (form->relispartition)
		vet_refuse(relid, "a partitioned table as its parent", "Detach it.");
	if (form->relhassubclass && find_inheritance_children(relid, NoLock) != NIL)
		vet_refuse(relid, "child tables", "Run ALTER TABLE ... NO INHERIT on them.");

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);
		const char		 *name = NameStr(attribute->attname);

		if (attribute->attisdropped)
			continue;
		if (attribute->attgenerated || attribute->attidentity)
			vet_refuse(relid, psprintf("generated column \"%s\"", name),
					   "Use a view or an index on the expression instead.");
		if (attribute->atttypmod != -1)
			vet_refuse(relid, psprintf("a precision on column \"%s\"", name),
					   "Change the column's type back.");
	}
}

/* Rules are enabled by the same letters as triggers. */
static bool
vet_is_enabled(char enabled)
{
	bool replica = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA;

	return enabled == TRIGGER_FIRES_ALWAYS ||
		   enabled == (replica ? TRIGGER_FIRES_ON_REPLICA : TRIGGER_FIRES_ON_ORIGIN);
}

/* Before a row is inserted, updated or deleted. */
void
vet_write(Relation relation, CmdType command)
{
	const TriggerDesc *triggers = relation->trigdesc;
	const RuleLock	  *rules = relation->rd_rules;
	int				   event = command == CMD_INSERT   ? TRIGGER_TYPE_INSERT
							   : command == CMD_UPDATE ? TRIGGER_TYPE_UPDATE
													   : TRIGGER_TYPE_DELETE;

	for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (TRIGGER_FOR_BEFORE(trigger->tgtype) && (trigger->tgtype & event) != 0 &&
			vet_is_enabled(trigger->tgenabled))
			vet_refuse_trigger(RelationGetRelid(relation), trigger->tgname);
	}
	for (int i = 0; rules != NULL && i < rules->numLocks; i++)
	{
		if (rules->rules[i]->event == command && vet_is_enabled(rules->rules[i]->enabled))
			vet_refuse_rules(RelationGetRelid(relation));
	}
}

/* The row of an object that the present command is creating.  The OID is the first column of its catalog. */
static void *
vet_read_new_object(Oid catalog_id, Oid index_id, Oid object_id)
{
	Relation	catalog = table_open(catalog_id, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object_id));
	scan = systable_beginscan(catalog, index_id, true, SnapshotSelf, 1, &key);
	tuple = heap_copytuple(systable_getnext(scan));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "could not find object %u in catalog %u", object_id, catalog_id);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return GETSTRUCT(tuple);
}

static bool
vet_is_own_table(Oid relid)
{
	Oid extension = get_extension_oid("fairsched", true);

	return OidIsValid(extension) && get_rel_relkind(relid) == RELKIND_RELATION &&
		   getExtensionOfObject(RelationRelationId, relid) == extension;
}

/* pg_upgrade must be able to carry over whatever exists. */
void
vet_new_object(Oid class_id, Oid object_id)
{
	if (IsBinaryUpgrade)
		return;

	if (class_id == TriggerRelationId)
	{
		Form_pg_trigger trigger = vet_read_new_object(class_id, TriggerOidIndexId, object_id);

		if (TRIGGER_FOR_BEFORE(trigger->tgtype) &&
			(trigger->tgtype & (TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE)) != 0 &&
			vet_is_own_table(trigger->tgrelid))
			vet_refuse_trigger(trigger->tgrelid, NameStr(trigger->tgname));
	}
	else if (class_id == RewriteRelationId)
	{
		Form_pg_rewrite rule = vet_read_new_object(class_id, RewriteOidIndexId, object_id);

		if (vet_is_own_table(rule->ev_class))
			vet_refuse_rules(rule->ev_class);
	}
}
