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
	Duration	 backoff;
	TimestampTz	 not_before;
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
	call_begin_writing("the fairsched sweeper");
	sweeper_sign_on();
}

static void
sweeper_commit(void)
{
	call_end();
	PopActiveSnapshot();
	CommitTransactionCommand();
}

static void
sweeper_recover(Task *task)
{
	HOLD_INTERRUPTS();
	MemoryContextSwitchTo(TopMemoryContext);
	EmitErrorReport();
	AbortOutOfAnyTransaction();
	FlushErrorState();
	RESUME_INTERRUPTS();

	task->more = false;
	task->not_before = GetCurrentTimestamp() + task->backoff;
	task->backoff = Min(Max(2 * task->backoff, USECS_PER_SEC), LONGEST_BACKOFF);
}

static void
sweeper_run_batch(Task *task, Sweep *sweep)
{
	sweeper_begin();
	PG_TRY();
	{
		task->more = task->chore->run(sweep);
		sweeper_commit();
		task->backoff = 0;
	}
	PG_CATCH();
	{
		sweeper_recover(task);
	}
	PG_END_TRY();
}

/*
 * The tasks take turns, so that none holds up reclaiming.  Returns true if the
 * time ran out first.
 */
static bool
sweeper_pass(Task *tasks, bool in_round, Sweep *sweep, TimestampTz until)
{
	bool more = true;

	for (int i = 0; i < SWEEP_CHORES; i++)
		tasks[i].more =
			(in_round || !tasks[i].chore->fleet_wide) && tasks[i].not_before <= GetCurrentTimestamp();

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
	} while (more && settings.sweep_interval > 0 && GetCurrentTimestamp() < until);
	return more;
}

/* Also clears the instance's flag, before the pass that will see what set it. */
static bool
sweeper_has_work(void)
{
	InstanceStatus status;
	bool		   has_work;

	sweeper_begin();
	has_work = instance_status(&status) && status.busy;
	instance_set_busy(false);
	has_work = has_work || sweep_expects_work();
	sweeper_commit();
	return has_work;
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
	bool		in_round = start - record.round_ended_at >= ROUND_GAP;
	Sweep		sweep = {.round = record.round};

	for (int i = 0; i < SWEEP_CHORES; i++)
		tasks[i].chore = &sweep_chores[i];

	pgstat_report_activity(STATE_RUNNING, "sweeping");
	has_work |= sweeper_pass(tasks, in_round, &sweep, start + interval);
	pgstat_report_stat(false);
	pgstat_report_activity(STATE_IDLE, NULL);

	record.round = sweep.round;
	if (in_round && sweeper_round_is_over(tasks))
	{
		record.round = (SweepRound){0};
		record.round_ended_at = start;
	}
	record.swept_at = GetCurrentTimestamp();
	instance_record_sweeps(&record);
	return has_work;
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
		else if (start - worked_at >= IDLE_STAY || instance_crowded() || interval > LONGEST_SLEEP)
			sweeper_leave_idle(start + sweeper_idle_time());

		do
		{
			if (instance_crowded() || interval > LONGEST_SLEEP)
				proc_exit(0);
			process_sleep(start + interval);
			interval = clock_from_ms(settings.sweep_interval);
		} while (GetCurrentTimestamp() < start + interval && GetCurrentTimestamp() >= start);
	}
	proc_exit(0);
}
