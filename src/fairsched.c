/*
 * fairsched.c
 *     Loads the library.  docs/architecture.md is the map of the rest.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_database.h"
#include "catalog/pg_extension.h"
#include "fmgr.h"
#include "miscadmin.h"

#include "api/where.h"
#include "engine/leasing/prepare.h"
#include "settings.h"
#include "shared/memory.h"
#include "shared/transaction.h"
#include "store/catalog.h"
#include "store/vet.h"
#include "worker/dismissal.h"
#include "worker/launcher.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier) */

static object_access_hook_type previous_access_hook;

/* The server calls this for each function of every query too, so there is one hook for all who listen. */
static void
fairsched_watch_ddl(ObjectAccessType access, Oid class_id, Oid object_id, int sub_id, void *arg)
{
	if (previous_access_hook != NULL)
		previous_access_hook(access, class_id, object_id, sub_id, arg);

	if (access == OAT_POST_CREATE)
		vet_new_object(class_id, object_id);
	else if (access == OAT_POST_ALTER && class_id == ExtensionRelationId)
		catalog_note_altered_extension(object_id);
	else if (access == OAT_DROP && class_id == DatabaseRelationId)
		dismissal_send_out(object_id);
}

/* Loading must succeed without preloading too: pg_restore and pg_upgrade do it. */
void
_PG_init(void)
{
	settings_define();
	if (!process_shared_preload_libraries_in_progress)
		return;

	memory_install();
	transaction_install();
	prepare_install();
	where_install();
	launcher_install();
	previous_access_hook = object_access_hook;
	object_access_hook = fairsched_watch_ddl;
}
