/*
 * fairsched.c
 *     Loads the library.  docs/architecture.md is the map of the rest.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"

#include "api/where.h"
#include "engine/leasing/prepare.h"
#include "settings.h"
#include "shared/memory.h"
#include "shared/transaction.h"
#include "store/catalog.h"
#include "store/vet.h"
#include "worker/launcher.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier) */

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
	catalog_install();
	vet_install();
	where_install();
	launcher_install();
}
