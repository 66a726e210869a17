/*
 * sweeper.c
 *     The background worker of one database.
 *
 * Each batch of each chore is a transaction of its own.  The sweeper stays for
 * as long as there is work, and leaves when the database is idle, when another
 * database needs its slot, or when it is in the way of DROP DATABASE.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "engine/call.h"
#include "engine/sweep.h"
#include "settings.h"
#include "shared/instance.h"
#include "store/catalog.h"
#include "worker/process.h"
#include "worker/sweeper.h"

/* The longest sleep.  With a longer sweep_interval, the launcher sends a sweeper for each pass. */
#define LONGEST_SLEEP (2 * USECS_PER_SEC)

#define IDLE_STAY		 (5 * USECS_PER_SEC)
#define IDLE_VISIT_EVERY USECS_PER_MINUTE
#define ROUND_GAP		 (5 * USECS_PER_MINUTE)

/* A chore that fails again and again is tried, and logged, ever less often. */
#define LONGEST_BACKOFF USECS_PER_MINUTE

typedef struct Task
{
	const Chore *chore;
	bool		 more;
	TimestampTz	 logged_at;
	Duration	 backoff; /* from then */
} Task;

static SweepRecord record;
static InstanceId  instance;
static bool		   leaving_idle;

static void
sweeper_sign_off(int code, Datum argument)
{
	/* A fatal error may have struck with the lock held that is needed here. */
	AbortOutOfAnyTransaction();
	record.pid = 0;
	if (!leaving_idle)
		instance_set_busy(true);
	instance_record_sweeps(&record);
}

static void
sweeper_leave_idle(TimestampTz until)
{
	leaving_idle = true;
	record.idle_until = until;
	proc_exit(0);
}

/* Becomes the sweeper of the instance that the present call has entered. */
static void
sweeper_sign_on(void)
{
	InstanceStatus status;

	if (instance != 0 && instance == instance_current())
		return;
	if (instance != 0 || !instance_claim_sweeps() || !instance_status(&status))
		proc_exit(0);
	instance = instance_current();
	record = status.sweeps;
	before_shmem_exit(sweeper_sign_off, (Datum) 0);
}

/*
 * An extension that cannot be seen may be about to be committed, with leases in
 * it.  So its instance stays, and the catalog is read again once it is at rest.
 */
static void
sweeper_leave_unusable(void)
{
	CatalogPin pin;

	instance_postpone(CLOCK_NEVER);
	pin = catalog_pin();
	if (pin == CATALOG_PINNED || pin == CATALOG_CHANGING)
		instance_postpone(0);
	else if (pin == CATALOG_OTHER_VERSION)
		ereport(LOG, (errmsg("fairsched is not sweeping database \"%s\", whose schema is not version %s",
							 get_database_name(MyDatabaseId), FAIRSCHED_VERSION),
					  errhint("Run ALTER EXTENSION fairsched UPDATE there.")));
	proc_exit(0);
}

static void
sweeper_leave_if_in_the_way(void)
{
	StartTransactionCommand();
	if (process_is_in_the_way(MyDatabaseId))
		proc_exit(0);
	CommitTransactionCommand();
}

/* Leaves unless the extension is there to be worked on. */
static void
sweeper_begin(void)
{
	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
	if (process_is_in_the_way(MyDatabaseId))
		proc_exit(0);

	PushActiveSnapshot(GetTransactionSnapshot());
	if (catalog_pin() != CATALOG_PINNED)
		sweeper_leave_unusable();
	if (instance_rest_if_replaced(catalog_get()->extension))
		proc_exit(0);
	call_begin_unattended("the fairsched sweeper");
	sweeper_sign_on();
}

static void
sweeper_commit(void)
{
	call_end();
	PopActiveSnapshot();
	CommitTransactionCommand();
}

/* A lock that was not to be had is no fault, and is simply tried for again in the next pass. */
static void
sweeper_report(Task *task)
{
	if (geterrcode() == ERRCODE_LOCK_NOT_AVAILABLE || clock_is_within(task->logged_at, task->backoff))
		return;

	EmitErrorReport();
	task->logged_at = GetCurrentTimestamp();
	task->backoff = Min(Max(2 * task->backoff, USECS_PER_SEC), LONGEST_BACKOFF);
}

static void
sweeper_run_batch(Task *task, Sweep *sweep)
{
	sweeper_begin();
	PG_TRY();
	{
		task->more = sweep_run(sweep, task->chore);
		sweeper_commit();
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(TopMemoryContext);
		sweeper_report(task);
		AbortOutOfAnyTransaction();
		FlushErrorState();
		RESUME_INTERRUPTS();
		task->more = task->chore->recover != NULL && task->chore->recover(sweep);
	}
	PG_END_TRY();
}

/* A chore that can recover is never put off, since only part of its work may be at fault. */
static void
sweeper_prepare(Task *task, const Chore *chore, bool in_round)
{
	bool put_off = chore->recover == NULL && clock_is_within(task->logged_at, task->backoff);

	if (!clock_is_within(task->logged_at, LONGEST_BACKOFF + task->backoff))
		task->backoff = 0;
	task->chore = chore;
	task->more = (in_round || !chore->fleet_wide) && !put_off;
}

/*
 * The tasks take turns, so that none holds up reclaiming.  Returns true if the
 * time ran out first.
 */
static bool
sweeper_pass(Task *tasks, Sweep *sweep, TimestampTz start, Duration interval)
{
	bool more;

	do
	{
		more = false;
		for (int i = 0; i < SWEEP_CHORES; i++)
		{
			if (tasks[i].more)
				sweeper_run_batch(&tasks[i], sweep);
			more |= tasks[i].more;
		}
		process_sleep(0);
	} while (more && settings.sweep_interval > 0 && clock_is_within(start, interval));
	return more;
}

static bool
sweeper_look_for_work(Sweep *sweep)
{
	return sweep_expects_work();
}

static bool
sweeper_assume_work(Sweep *sweep)
{
	return true;
}

/* Also clears the instance's flag, before the pass that will see what set it. */
static bool
sweeper_has_work(void)
{
	static const Chore look = {sweeper_look_for_work, sweeper_assume_work};
	static Task		   task = {&look};
	InstanceStatus	   status;
	bool			   busy;

	sweeper_begin();
	busy = instance_status(&status) && status.busy;
	instance_set_busy(false);
	sweeper_commit();
	if (!busy)
		sweeper_run_batch(&task, NULL);
	return busy || task.more;
}

static bool
sweeper_round_is_over(const Task *tasks)
{
	for (int i = 0; i < SWEEP_CHORES; i++)
	{
		if (tasks[i].chore->fleet_wide && tasks[i].more)
			return false;
	}
	return true;
}

/* Returns true if there was, or still is, something to do. */
static bool
sweeper_sweep(TimestampTz start, Duration interval)
{
	static Task tasks[SWEEP_CHORES];
	bool		has_work = sweeper_has_work();
	bool		in_round = !clock_is_within(record.round_ended_at, ROUND_GAP);
	Sweep		sweep = {
			  .reclaim.after = record.reclaim_after, .silent.after = record.silent_after, .round = record.round};
	bool unfinished;

	for (int i = 0; i < SWEEP_CHORES; i++)
		sweeper_prepare(&tasks[i], &sweep_chores[i], in_round);

	pgstat_report_activity(STATE_RUNNING, "sweeping");
	sweep_begin(&sweep);
	unfinished = sweeper_pass(tasks, &sweep, start, interval);
	sweep_end(&sweep, !unfinished);
	pgstat_report_stat(false);
	pgstat_report_activity(STATE_IDLE, NULL);

	record.reclaim_after = sweep.reclaim.after;
	record.silent_after = sweep.silent.after;
	record.round = sweep.round;
	if (in_round && sweeper_round_is_over(tasks))
	{
		record.round = (SweepRound){0};
		record.round_ended_at = start;
	}
	record.swept_at = GetCurrentTimestamp();
	instance_record_sweeps(&record);
	return has_work || unfinished;
}

/* A short retention is kept to even when nothing else happens. */
static Duration
sweeper_idle_time(void)
{
	Duration retention = settings.retention < 0 ? IDLE_VISIT_EVERY : clock_from_ms(settings.retention);

	return Min(retention, IDLE_VISIT_EVERY);
}

void
fairsched_sweeper_main(Datum argument)
{
	TimestampTz worked_at = 0;

	process_start(DatumGetObjectId(argument));
	while (settings.sweep_interval > 0)
	{
		TimestampTz start = GetCurrentTimestamp();
		Duration	interval = clock_from_ms(settings.sweep_interval);

		if (sweeper_sweep(start, interval))
			worked_at = start;
		else if (!clock_is_within(worked_at, IDLE_STAY) || instance_crowded() || interval > LONGEST_SLEEP)
			sweeper_leave_idle(Min(start, GetCurrentTimestamp()) + sweeper_idle_time());

		do
		{
			if (instance_crowded() || interval > LONGEST_SLEEP)
				proc_exit(0);
			process_sleep(Min(start + interval - GetCurrentTimestamp(), interval));
			sweeper_leave_if_in_the_way();
			interval = clock_from_ms(settings.sweep_interval);
		} while (clock_is_within(start, interval));
	}
	proc_exit(0);
}
