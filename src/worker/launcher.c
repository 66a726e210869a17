/*
 * launcher.c
 *     Starts a sweeper in each database that needs one.
 *
 * The launcher cannot see which databases have the extension.  It sends one
 * sweeper to each that takes connections when the server starts, and after that
 * learns of them from their instances in shared memory.  It also keeps that
 * memory tidy.
 */
#include "postgres.h"

#include <signal.h>

#include "access/heapam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "settings.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/project_seat.h"
#include "shared/roster.h"
#include "worker/launcher.h"
#include "worker/process.h"
#include "worker/sweeper.h"

/* With more databases than this, the sweepers take turns. */
#define MAX_SWEEPERS 4

#define TICK USECS_PER_SEC

typedef struct Database
{
	Oid						oid;
	bool					exists;
	bool					connectable;
	bool					unexplored; /* no sweeper has been since the server started */
	BackgroundWorkerHandle *sweeper;
	TimestampTz				launched_at;
	TimestampTz				reloaded_at; /* the last reload that its sweeper knows of */
} Database;

static List *databases;

static Database *
launcher_find(Oid oid)
{
	ListCell *cell;

	foreach(cell, databases)
	{
		if (((Database *) lfirst(cell))->oid == oid)
			return lfirst(cell);
	}
	return NULL;
}

static void
launcher_note_database(const FormData_pg_database *row, bool at_start)
{
	Database *database = launcher_find(row->oid);

	if (database == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

		database = palloc(sizeof(Database));
		*database = (Database){.oid = row->oid, .unexplored = at_start && row->datallowconn};
		databases = lappend(databases, database);
		MemoryContextSwitchTo(caller);
	}

	/* A connection limit of -2 marks a database whose drop was interrupted. */
	database->exists = true;
	database->connectable = row->datconnlimit != -2;
}

static void
launcher_read_databases(bool at_start)
{
	Relation	  relation = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(relation, 0, NULL);
	HeapTuple	  tuple;
	ListCell	 *cell;

	foreach(cell, databases)
		((Database *) lfirst(cell))->exists = false;
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
		launcher_note_database((Form_pg_database) GETSTRUCT(tuple), at_start);
	table_endscan(scan);
	table_close(relation, AccessShareLock);
}

/* Forgets sweepers that have left and databases that have gone.  Returns the number of sweepers. */
static int
launcher_reap(void)
{
	int		  running = 0;
	ListCell *cell;

	foreach(cell, databases)
	{
		Database *database = lfirst(cell);
		pid_t	  pid;

		if (database->sweeper != NULL && GetBackgroundWorkerPid(database->sweeper, &pid) == BGWH_STOPPED)
		{
			pfree(database->sweeper);
			database->sweeper = NULL;
		}
		running += database->sweeper != NULL;

		if (!database->exists && database->sweeper == NULL)
		{
			databases = foreach_delete_current(databases, cell);
			pfree(database);
		}
	}
	return running;
}

static bool
launcher_is_free(const Database *database)
{
	return database->connectable && database->exists && database->sweeper == NULL &&
		   !process_is_in_the_way(database->oid);
}

static int
launcher_compare(const ListCell *a, const ListCell *b)
{
	return timestamp_cmp_internal(((Database *) lfirst(a))->launched_at,
								  ((Database *) lfirst(b))->launched_at);
}

/* The databases that need a sweeper now, the most neglected first.  Lowers *next for the others. */
static List *
launcher_list_due(const List *instances, TimestampTz now, TimestampTz *next)
{
	List	 *due = NIL;
	ListCell *cell;

	foreach(cell, databases)
	{
		if (((Database *) lfirst(cell))->unexplored && launcher_is_free(lfirst(cell)))
			due = lappend(due, lfirst(cell));
	}
	foreach(cell, instances)
	{
		const InstanceStatus *instance = lfirst(cell);
		Database			 *database = launcher_find(instance->database);
		TimestampTz			  due_at;

		if (database == NULL || instance->sweeps.pid != 0 ||
			(!instance->busy && now < instance->sweeps.idle_until))
			continue;
		database->launched_at = Min(database->launched_at, now); /* the clock may have gone back */
		due_at = database->launched_at + clock_from_ms(settings.sweep_interval);
		if (due_at > now)
			*next = Min(*next, due_at);
		else if (launcher_is_free(database))
			due = list_append_unique_ptr(due, database);
	}
	list_sort(due, launcher_compare);
	return due;
}

static bool
launcher_launch(Database *database, bool alone, TimestampTz now)
{
	static bool		 complained;
	BackgroundWorker worker = process_describe(SWEEPER_TYPE, "fairsched_sweeper_main");
	MemoryContext	 caller = MemoryContextSwitchTo(TopMemoryContext);
	bool			 launched;

	worker.bgw_main_arg = ObjectIdGetDatum(database->oid);
	worker.bgw_notify_pid = MyProcPid;
	launched = RegisterDynamicBackgroundWorker(&worker, &database->sweeper);
	MemoryContextSwitchTo(caller);

	if (launched)
	{
		database->unexplored = false;
		database->launched_at = now;
		database->reloaded_at = PgReloadTime;
		complained = false;
	}
	else if (!complained && alone)
	{
		complained = true;
		ereport(WARNING, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						  errmsg("fairsched is out of background worker slots"),
						  errdetail("Expired leases are not reclaimed until a slot is free."),
						  errhint("Raise max_worker_processes.")));
	}
	return launched;
}

/* A worker discards a SIGHUP that comes while it starts.  So it is sent again, once the sweeper is at work. */
static void
launcher_pass_on_reload(Database *database, const InstanceStatus *instance)
{
	pid_t pid;

	if (database->sweeper == NULL || database->reloaded_at == PgReloadTime ||
		GetBackgroundWorkerPid(database->sweeper, &pid) != BGWH_STARTED || pid != instance->sweeps.pid)
		return;
	(void) kill(pid, SIGHUP);
	database->reloaded_at = PgReloadTime;
}

/* Returns when to look again at the latest. */
static TimestampTz
launcher_dispatch(bool at_start)
{
	TimestampTz now = GetCurrentTimestamp();
	Duration	interval = clock_from_ms(settings.sweep_interval);
	TimestampTz next = now + (interval > 0 ? Min(interval, TICK) : TICK);
	List	   *instances = instance_list();
	List	   *due = NIL;
	ListCell   *cell;
	int			running;

	/* Read after the instances, so that one whose database is missing has been dropped. */
	InvalidateCatalogSnapshot();
	launcher_read_databases(at_start);
	running = launcher_reap();
	foreach(cell, instances)
	{
		const InstanceStatus *instance = lfirst(cell);
		Database			 *database = launcher_find(instance->database);

		if (database == NULL)
			instance_forget(instance->database);
		else
			launcher_pass_on_reload(database, instance);
	}

	if (interval > 0)
		due = launcher_list_due(instances, now, &next);
	for (; due != NIL && running < MAX_SWEEPERS && launcher_launch(linitial(due), running == 0, now);
		 running++)
		due = list_delete_first(due);
	instance_set_crowded(due != NIL);
	return next;
}

void
fairsched_launcher_main(Datum argument)
{
	TimestampTz tidied_at = 0;

	process_start(InvalidOid);
	for (bool at_start = true;; at_start = false)
	{
		TimestampTz next;

		instance_note_alive();
		StartTransactionCommand();
		next = launcher_dispatch(at_start);
		CommitTransactionCommand();

		if (GetCurrentTimestamp() / TICK != tidied_at / TICK)
		{
			tidied_at = GetCurrentTimestamp();
			board_tidy_all();
			roster_tidy();
			project_seat_tidy();
		}
		process_sleep(Min(next - GetCurrentTimestamp(), TICK));
	}
}

void
launcher_install(void)
{
	BackgroundWorker worker = process_describe("fairsched launcher", "fairsched_launcher_main");

	/* pg_upgrade has read the old cluster's counters before it starts that server, so nothing may write. */
	if (IsBinaryUpgrade)
		return;

	worker.bgw_restart_time = 1;
	RegisterBackgroundWorker(&worker);
}
