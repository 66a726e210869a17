/*
 * relay.c
 *     The background worker of a leaf, which trades with the root.
 *
 * Its steps are SQL functions, each run in a transaction of its own.  A call to the
 * root commits there whatever becomes of that transaction, so every step is safe to
 * repeat, and one that fails holds up no other.  The sweeper starts the worker.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "cluster/alarm.h"
#include "settings.h"
#include "shared/instance.h"
#include "store/cluster.h"
#include "store/keylock.h"
#include "worker/process.h"

/* A step that reads all the nodes or all the loans gets about this part of the time, if it is slow twice running. */
#define LONG_STEP_PART 20

/* After a failure, a step waits for this many rounds. */
#define RETRY_ROUNDS 10

/* DROP DATABASE waits five seconds for the relay to notice it. */
#define LONGEST_SLEEP USECS_PER_SEC

/* An error that keeps coming is logged this often. */
#define LOG_EVERY USECS_PER_MINUTE

typedef struct Step
{
	/* $1 is the error of any failing step, and $2 whether one has failed since this one's last run. */
	const char *sql;
	bool		is_long;
	bool		sets_pace; /* the relay sleeps until this one is due */

	bool		in_doubt;
	TimestampTz ran_at;
	Duration	took;
	Duration	pause;
	char	   *error; /* NULL unless its last run failed */
	TimestampTz logged_at;
} Step;

static Step steps[] = {
	{"SELECT fairsched_cluster.relay_check_in($1)"},
	{"SELECT fairsched_cluster.relay_hand_back()"},
	{"SELECT fairsched_cluster.relay_reconcile($2)", .is_long = true},
	{"SELECT fairsched_cluster.relay_census()", .is_long = true},
	{"SELECT fairsched_cluster.relay_borrow()", .sets_pace = true},
	{"SELECT fairsched_cluster.relay_give_back()", .is_long = true},
	{"SELECT fairsched_cluster.relay_checkpoints()", .is_long = true},
};

extern PGDLLEXPORT void fairsched_relay_main(Datum argument);

/* If two start at once, the second finds the lock taken and leaves. */
SQL_FUNCTION(cluster_start_relay, v1)
{
	BackgroundWorker worker = process_describe("fairsched relay", "fairsched_relay_main");

	worker.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId);
	if (keylock_is_free(KEYLOCK_RELAY, 0, ExclusiveLock) && !RegisterDynamicBackgroundWorker(&worker, NULL))
		ereport(ERROR, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						errmsg("fairsched has no background worker slot for its relay"),
						errhint("Raise max_worker_processes.")));
	PG_RETURN_VOID();
}

SQL_FUNCTION(cluster_wake_sweeper, v1)
{
	call_begin_writing("join_root()");
	call_end();
	PG_RETURN_VOID();
}

/* Calls for a sweeper, which starts another relay if there should be one. */
static void
relay_sign_off(int code, Datum argument)
{
	AbortOutOfAnyTransaction();
	instance_set_busy(true);
}

static const char *
relay_any_error(void)
{
	for (int i = 0; i < (int) lengthof(steps); i++)
	{
		if (steps[i].error != NULL)
			return steps[i].error;
	}
	return NULL;
}

/* Returns the rounds to wait.  NULL means that this database is no longer a leaf. */
static int
relay_execute(const Step *step)
{
	const char *error = relay_any_error();
	Oid			types[] = {TEXTOID, BOOLOID};
	Datum values[] = {error != NULL ? CStringGetTextDatum(error) : (Datum) 0, BoolGetDatum(step->in_doubt)};
	bool  isnull;
	int	  rounds;

	SPI_connect();
	if (SPI_execute_with_args(step->sql, lengthof(types), types, values, error != NULL ? "  " : "n ", false,
							  1) != SPI_OK_SELECT)
		elog(ERROR, "could not run \"%s\"", step->sql);
	rounds = DatumGetInt32(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull));
	SPI_finish();
	if (isnull)
		proc_exit(0);
	return rounds;
}

static int
relay_transact(const Step *step)
{
	int rounds;

	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	if (process_is_in_the_way(MyDatabaseId) || !cluster_is_installed() || !cluster_is_leaf())
		proc_exit(0);
	call_use_shared_memory();
	if (instance_current() == 0) /* fairsched has been created again, perhaps by a restore that is not over */
		proc_exit(0);
	PushActiveSnapshot(GetTransactionSnapshot());
	rounds = relay_execute(step);
	PopActiveSnapshot();
	CommitTransactionCommand();
	return rounds;
}

static void
relay_set_error(Step *step, const char *error)
{
	if (step->error != NULL)
		pfree(step->error);
	step->error = error != NULL ? MemoryContextStrdup(TopMemoryContext, error) : NULL;
}

/* The root may or may not have done what it was asked, so every step is told to doubt. */
static void
relay_recover(Step *step)
{
	ErrorData *error;

	HOLD_INTERRUPTS();
	MemoryContextSwitchTo(TopMemoryContext);
	error = CopyErrorData();
	relay_set_error(step, alarm_stop() ? "the root did not answer in time" : error->message);
	FreeErrorData(error);
	if (!clock_is_within(step->logged_at, LOG_EVERY))
	{
		EmitErrorReport();
		step->logged_at = GetCurrentTimestamp();
	}
	AbortOutOfAnyTransaction();
	FlushErrorState();
	RESUME_INTERRUPTS();

	step->pause = RETRY_ROUNDS * clock_from_ms(settings.relay_interval);
	for (int i = 0; i < (int) lengthof(steps); i++)
		steps[i].in_doubt = true;
}

static void
relay_run(Step *step)
{
	TimestampTz began_at = GetCurrentTimestamp();

	pgstat_report_activity(STATE_RUNNING, step->sql);
	PG_TRY();
	{
		int		 rounds = relay_transact(step);
		Duration took = GetCurrentTimestamp() - began_at;

		step->pause = rounds * clock_from_ms(settings.relay_interval);
		if (step->is_long && rounds > 0)
			step->pause = Max(step->pause, LONG_STEP_PART * Min(took, step->took));
		step->took = took;
		step->in_doubt = false;
		relay_set_error(step, NULL);
	}
	PG_CATCH();
	{
		relay_recover(step);
	}
	PG_END_TRY();
	step->ran_at = GetCurrentTimestamp();
}

static void
relay_sleep(Duration duration)
{
	process_sleep(Min(duration, LONGEST_SLEEP));
	if (duration <= LONGEST_SLEEP)
		return;

	StartTransactionCommand();
	if (process_is_in_the_way(MyDatabaseId))
		proc_exit(0);
	CommitTransactionCommand();
}

void
fairsched_relay_main(Datum argument)
{
	process_start(DatumGetObjectId(argument));
	StartTransactionCommand();
	if (!keylock_try_for_session(KEYLOCK_RELAY))
		proc_exit(0);
	CommitTransactionCommand();

	/* A node's forgotten transaction must not stop the leaf. */
	SetConfigOption("lock_timeout", "1s", PGC_SUSET, PGC_S_OVERRIDE);
	before_shmem_exit(relay_sign_off, (Datum) 0);
	for (int i = 0; i < (int) lengthof(steps); i++)
		steps[i].in_doubt = true;

	while (settings.sweep_interval > 0)
	{
		Duration sleep = CLOCK_NEVER;

		for (int i = 0; i < (int) lengthof(steps); i++)
		{
			if (!clock_is_within(steps[i].ran_at, steps[i].pause))
				relay_run(&steps[i]);
			if (steps[i].sets_pace || steps[i].pause == 0)
				sleep = Min(sleep, steps[i].pause);
		}
		pgstat_report_stat(false);
		pgstat_report_activity(STATE_IDLE, NULL);
		relay_sleep(sleep);
	}
}
