/*
 * instance.c
 *     The databases in which the extension is in use.
 *
 * An instance is one extension OID in one database, and everything else in
 * shared memory hangs from it, so nothing carries over when the extension is
 * created again.  It appears with the first call that may write.  Until then no
 * sweeper comes, which is what keeps sweepers out of a restore in progress.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "shared/instance.h"
#include "shared/layout.h"
#include "shared/renewal.h"

/* The launcher shows a sign of life every second.  This long without one is an outage. */
#define OUTAGE_SILENCE (4 * USECS_PER_SEC)

static InstanceId current;
static Oid		  current_extension;

static Instance *
instance_slot(InstanceId id)
{
	return &shared.instances[id % MAX_INSTANCES];
}

/* Needs no lock, though the answer may be out of date without one. */
bool
instance_exists(InstanceId id)
{
	return id != 0 && instance_slot(id)->id == id;
}

/* With InvalidOid, finds a free slot. */
static Instance *
instance_find(Oid database)
{
	for (int i = 0; i < shared.control->instances_ever_used; i++)
	{
		if (shared.instances[i].database == database)
			return &shared.instances[i];
	}
	return NULL;
}

/* Its boards and nodes are freed later. */
static void
instance_free(Instance *instance)
{
	instance->id = 0;
	instance->database = InvalidOid;
}

/* Empties the gaps of a slot for its next instance, or because the clock has gone back. */
static void
instance_reset_gaps(Instance *instance, bool first_use)
{
	for (int i = 0; i < GAP_INDEXES; i++)
	{
		GapList *list = &instance->gaps[i];

		if (first_use)
		{
			SpinLockInit(&list->lock);
			pg_atomic_init_u64(&list->reach, (uint64) PG_INT64_MIN);
		}
		SpinLockAcquire(&list->lock);
		list->count = 0;
		list->survey++;
		SpinLockRelease(&list->lock);
	}
}

/* What was noted before the clock went back may now lie in the future. */
static void
instance_rewind_all(TimestampTz now)
{
	for (int i = 0; i < shared.control->instances_ever_used; i++)
	{
		Instance *instance = &shared.instances[i];

		instance->since = Min(instance->since, now);
		pg_atomic_write_u64(&instance->grace_until, 0);
		if (instance->sweeps.idle_until != CLOCK_NEVER)
			instance->sweeps.idle_until = now;
		instance_reset_gaps(instance, false);
	}
	renewal_rewind();
}

static void
instance_pause_all(Duration pause)
{
	for (int i = 0; i < shared.control->instances_ever_used; i++)
		shared.instances[i].paused_for += pause;
}

/*
 * Whoever runs first after a pause, the launcher or a sweeper, notices it here.
 * A step of the clock forward looks the same, and a step back is treated alike.
 */
static TimestampTz
instance_read_clock(void)
{
	Control	   *control = shared.control;
	TimestampTz now = GetCurrentTimestamp();

	Assert(LWLockHeldByMeInMode(shared.registry_lock, LW_EXCLUSIVE));
	if (control->alive_at != 0 && (now < control->alive_at || now - control->alive_at > OUTAGE_SILENCE))
	{
		control->resumed_at = now;
		instance_pause_all(Max(now - control->alive_at, 0));
	}
	if (now < control->alive_at)
		instance_rewind_all(now);
	control->alive_at = now;
	return now;
}

static Instance *
instance_create(Oid extension)
{
	Instance *instance = instance_find(InvalidOid);
	bool	  first_use = instance == NULL;

	if (first_use)
	{
		if (shared.control->instances_ever_used == MAX_INSTANCES)
			return NULL;
		instance = &shared.instances[shared.control->instances_ever_used++];
		instance->uses = 0;
		pg_atomic_init_u32(&instance->busy, 0);
		pg_atomic_init_u32(&instance->interest, 0);
		pg_atomic_init_u64(&instance->grace_until, 0);
	}

	pg_atomic_write_u32(&instance->interest, 0);
	pg_atomic_write_u64(&instance->grace_until, 0);
	instance->database = MyDatabaseId;
	instance->extension = extension;
	instance->since = instance_read_clock();
	instance->paused_for = 0;
	instance->sweeps = (SweepRecord){.round_ended_at = instance->since};
	instance->marks = (SweepMarks){0};
	instance_reset_gaps(instance, first_use);
	instance->id = layout_next_id(&instance->uses, (int) (instance - shared.instances), MAX_INSTANCES);
	return instance;
}

/* Makes this extension's instance the current one.  Without create there may be none. */
void
instance_enter(Oid extension, bool create)
{
	Instance *instance;

	if (extension == current_extension && instance_exists(current))
		return;

	LWLockAcquire(shared.registry_lock, create ? LW_EXCLUSIVE : LW_SHARED);
	instance = instance_find(MyDatabaseId);
	if (instance != NULL && instance->extension != extension)
	{
		if (create)
			instance_free(instance);
		instance = NULL;
	}
	if (instance == NULL && create)
		instance = instance_create(extension);
	current = instance == NULL ? 0 : instance->id;
	current_extension = extension;
	LWLockRelease(shared.registry_lock);

	if (current == 0 && create)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("fairsched can serve at most %d databases", MAX_INSTANCES)));
}

InstanceId
instance_current(void)
{
	return current;
}

/* A full barrier, so that a sweeper which clears the flag and then looks misses no commit. */
void
instance_set_busy(bool busy)
{
	pg_memory_barrier();
	if (instance_exists(current) && pg_atomic_read_u32(&instance_slot(current)->busy) != busy)
		pg_atomic_exchange_u32(&instance_slot(current)->busy, busy);
}

static InstanceStatus
instance_describe(Instance *instance)
{
	return (InstanceStatus){instance->database, pg_atomic_read_u32(&instance->busy) != 0, instance->sweeps};
}

bool
instance_status(InstanceStatus *status)
{
	bool exists;

	LWLockAcquire(shared.registry_lock, LW_SHARED);
	exists = instance_exists(current);
	if (exists)
		*status = instance_describe(instance_slot(current));
	LWLockRelease(shared.registry_lock);
	return exists;
}

/* No sweeper comes to this database before then, unless a commit makes it busy again. */
void
instance_postpone(TimestampTz until)
{
	Instance *instance;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	instance = instance_find(MyDatabaseId);
	if (instance != NULL)
	{
		pg_atomic_write_u32(&instance->busy, false);
		instance->sweeps.idle_until = until;
	}
	LWLockRelease(shared.registry_lock);
}

/*
 * Returns true if this database's instance is that of an extension that has been dropped
 * for this one, as by pg_restore --clean.  No sweeper then comes before the first call.
 *
 * The other possibility is an instance that was made by a transaction that rolled back.
 * That has never been swept, and has the newer OID.  Age alone would not do, as OIDs wrap.
 */
bool
instance_rest_if_replaced(Oid extension)
{
	Instance *instance;
	bool	  replaced;

	if (extension == current_extension && instance_exists(current))
		return false;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	instance = instance_find(MyDatabaseId);
	replaced = instance != NULL && instance->extension != extension &&
			   (instance->sweeps.swept_at != 0 || (int32) (instance->extension - extension) < 0);
	if (replaced)
	{
		pg_atomic_write_u32(&instance->busy, false);
		instance->sweeps.idle_until = CLOCK_NEVER;
	}
	LWLockRelease(shared.registry_lock);
	return replaced;
}

/* Returns false if another process is this instance's sweeper. */
bool
instance_claim_sweeps(void)
{
	SweepRecord *sweeps = &instance_slot(current)->sweeps;
	bool		 claimed;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	claimed = instance_exists(current) && (sweeps->pid == 0 || sweeps->pid == MyProcPid);
	if (claimed)
		sweeps->pid = MyProcPid;
	LWLockRelease(shared.registry_lock);
	return claimed;
}

/* A pid of 0 gives up the claim. */
void
instance_record_sweeps(const SweepRecord *sweeps)
{
	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	if (instance_exists(current) && instance_slot(current)->sweeps.pid == MyProcPid)
		instance_slot(current)->sweeps = *sweeps;
	LWLockRelease(shared.registry_lock);
}

SweepMarks
instance_sweep_marks(void)
{
	SweepMarks marks = {0};

	LWLockAcquire(shared.registry_lock, LW_SHARED);
	if (instance_exists(current))
		marks = instance_slot(current)->marks;
	LWLockRelease(shared.registry_lock);
	return marks;
}

void
instance_set_sweep_marks(const SweepMarks *marks)
{
	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	if (instance_exists(current))
		instance_slot(current)->marks = *marks;
	LWLockRelease(shared.registry_lock);
}

/* Of InstanceStatus. */
List *
instance_list(void)
{
	InstanceStatus *statuses = palloc(MAX_INSTANCES * sizeof(InstanceStatus));
	List		   *list = NIL;
	int				count = 0;

	LWLockAcquire(shared.registry_lock, LW_SHARED);
	for (int i = 0; i < shared.control->instances_ever_used; i++)
	{
		if (shared.instances[i].id != 0)
			statuses[count++] = instance_describe(&shared.instances[i]);
	}
	LWLockRelease(shared.registry_lock);

	for (int i = 0; i < count; i++)
		list = lappend(list, &statuses[i]);
	return list;
}

void
instance_forget(Oid database)
{
	Instance *instance;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	instance = instance_find(database);
	if (instance != NULL)
		instance_free(instance);
	LWLockRelease(shared.registry_lock);
}

void
instance_set_crowded(bool crowded)
{
	shared.control->crowded = crowded;
}

bool
instance_crowded(void)
{
	return shared.control->crowded;
}

void
instance_note_alive(void)
{
	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	(void) instance_read_clock();
	LWLockRelease(shared.registry_lock);
}

/* When this database last came into service: after a start, a promotion, a restore or a pause. */
TimestampTz
instance_resumed_at(void)
{
	instance_note_alive();
	return instance_outages().resumed_at;
}

/* It may not know yet of a pause that has just ended. */
Outages
instance_outages(void)
{
	const Instance *instance = instance_slot(current);
	Outages			outages = {0};

	LWLockAcquire(shared.registry_lock, LW_SHARED);
	if (instance_exists(current))
		outages = (Outages){Max(shared.control->resumed_at, instance->since), instance->since,
							instance->paused_for};
	LWLockRelease(shared.registry_lock);
	return outages;
}

/* The latest end of an outage's grace that a node was told of, or 0. */
TimestampTz
instance_promised_grace(void)
{
	return instance_exists(current) ? (TimestampTz) pg_atomic_read_u64(&instance_slot(current)->grace_until)
									: 0;
}

void
instance_promise_grace(TimestampTz until)
{
	if (until <= instance_promised_grace())
		return;

	LWLockAcquire(shared.registry_lock, LW_EXCLUSIVE);
	if (instance_exists(current) && until > instance_promised_grace())
		pg_atomic_write_u64(&instance_slot(current)->grace_until, until);
	LWLockRelease(shared.registry_lock);
}
