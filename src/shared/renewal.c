/*
 * renewal.c
 *     The heartbeats that no row records, and the timers that notice when they stop.
 *
 * Each entry of the roster has a renewal of the same index: the time of the node's
 * last such heartbeat.  engine/deadline.c says what that means for its leases.
 *
 * No row lock keeps a heartbeat apart from a reclaim, so they meet here:
 *
 *     the sweeper    locks the lease's row, then marks the renewal and reads it;
 *     a heartbeat    reads the marks, sees that nobody has locked its leases' rows,
 *                    and publishes only if there has been no further mark.
 *
 * So either the sweeper reads the new time, or the heartbeat publishes nothing and
 * waits for the node's lock.  Marks are only counted, and never need undoing.
 *
 * The sweeper passes over a row that only looks overdue, once it has set the node's
 * timer.  A timer counts from the renewal, so heartbeats put it off at no cost.
 * Renewals come in blocks, each with a lock and a time before which none of its
 * timers runs out.  A pass reads only the blocks whose time has come.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "prefetch.h"
#include "settings.h"
#include "shared/layout.h"
#include "shared/renewal.h"

#define BLOCK_RENEWALS 128

#define NO_TIMER	 PG_UINT32_MAX
#define MOST_MINUTES PG_UINT16_MAX /* or any longer time */

typedef struct Renewal
{
	TimestampTz		renewed_at;
	TimestampTz		timer_at;
	uint32			timer_after; /* milliseconds from renewed_at */
	uint32			marks;
	ItemPointerData lease_row;
	uint16			longest; /* minutes from renewed_at, which no promise outlasts */
} Renewal;

typedef struct RenewalBlock
{
	pg_atomic_uint64 quiet_until; /* may be read without the lock */
	LWLock			 lock;
	uint32			 timers_set;
	int				 used; /* its renewals from here on have never been touched */
} RenewalBlock;

/* Of OwnRenewal, oldest first. */
static List *own;

static uint32
renewal_blocks(void)
{
	return settings.max_nodes / BLOCK_RENEWALS + 1;
}

/* The blocks come first, then the renewals. */
static Size
renewal_blocks_size(void)
{
	return CACHELINEALIGN(renewal_blocks() * sizeof(RenewalBlock));
}

Size
renewal_size(void)
{
	return add_size(renewal_blocks_size(), mul_size((Size) settings.max_nodes + 1, sizeof(Renewal)));
}

static Renewal *
renewal_at(uint32 index)
{
	return (Renewal *) ((char *) shared.renewal_blocks + renewal_blocks_size()) + index;
}

void
renewal_initialise(void)
{
	for (uint32 i = 0; i < renewal_blocks(); i++)
	{
		RenewalBlock *block = &shared.renewal_blocks[i];

		pg_atomic_init_u64(&block->quiet_until, CLOCK_NEVER);
		LWLockInitialize(&block->lock, shared.control->board_tranche);
		block->timers_set = 0;
		block->used = 0;
	}
}

static RenewalBlock *
renewal_lock(uint32 index, LWLockMode mode)
{
	RenewalBlock *block = &shared.renewal_blocks[index / BLOCK_RENEWALS];

	LWLockAcquire(&block->lock, mode);
	return block;
}

static TimestampTz
renewal_alarm_at(const Renewal *renewal)
{
	if (renewal->timer_after == NO_TIMER)
		return renewal->timer_at;
	return Min(renewal->timer_at, renewal->renewed_at + renewal->timer_after * INT64CONST(1000));
}

static bool
renewal_is_needed(const Renewal *renewal, TimestampTz now)
{
	return renewal_alarm_at(renewal) != CLOCK_NEVER || renewal->longest == MOST_MINUTES ||
		   now <= renewal->renewed_at + renewal->longest * USECS_PER_MINUTE;
}

/* Call when a timer may run out sooner than it would have. */
static void
renewal_tell_block(RenewalBlock *block, const Renewal *renewal)
{
	Assert(LWLockHeldByMeInMode(&block->lock, LW_EXCLUSIVE));
	if (renewal_alarm_at(renewal) < (TimestampTz) pg_atomic_read_u64(&block->quiet_until))
		pg_atomic_write_u64(&block->quiet_until, renewal_alarm_at(renewal));
}

static Renewal
renewal_empty(uint32 marks)
{
	return (Renewal){.timer_at = CLOCK_NEVER, .timer_after = NO_TIMER, .marks = marks};
}

/* The roster has a new entry. */
void
renewal_open(uint32 index)
{
	RenewalBlock *block = renewal_lock(index, LW_EXCLUSIVE);
	uint32		  first = index - index % BLOCK_RENEWALS;

	while (first + block->used <= index)
		*renewal_at(first + block->used++) = renewal_empty(0);
	LWLockRelease(&block->lock);
}

/* Returns false if the entry must stay, for a promise or a timer.  A mark turns away those who still refer to it. */
bool
renewal_close(uint32 index, bool even_if_needed)
{
	TimestampTz	  now = GetCurrentTimestamp();
	RenewalBlock *block = renewal_lock(index, LW_EXCLUSIVE);
	Renewal		 *renewal = renewal_at(index);
	bool		  closes = even_if_needed || !renewal_is_needed(renewal, now);

	if (closes)
	{
		*renewal = renewal_empty(renewal->marks + 1);
		block->timers_set++;
	}
	LWLockRelease(&block->lock);
	return closes;
}

static RenewalRef
renewal_describe(uint32 index)
{
	const Renewal *renewal = renewal_at(index);

	return (RenewalRef){index, renewal->marks, renewal->lease_row, renewal->renewed_at};
}

RenewalRef
renewal_read(uint32 index)
{
	RenewalBlock *block = renewal_lock(index, LW_SHARED);
	RenewalRef	  seen = renewal_describe(index);

	LWLockRelease(&block->lock);
	return seen;
}

/* The caller has locked the row of a lease that it means to reclaim, or to leave out of renewals. */
RenewalRef
renewal_mark(uint32 index)
{
	RenewalBlock *block = renewal_lock(index, LW_EXCLUSIVE);
	RenewalRef	  seen;

	renewal_at(index)->marks++;
	seen = renewal_describe(index);
	LWLockRelease(&block->lock);
	return seen;
}

void
renewal_prefetch(uint32 index)
{
	prefetch(renewal_at(index), sizeof(Renewal));
}

/* Where to note a renewal.  One that follows another of the same node shares its note. */
static OwnRenewal *
renewal_prepare_note(uint32 index, int32 node_key)
{
	OwnRenewal	 *note = own == NIL ? NULL : llast(own);
	MemoryContext caller;

	if (note != NULL && note->index == index && note->node_key == node_key &&
		note->subtransaction == GetCurrentSubTransactionId())
		return note;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	note = palloc(sizeof(OwnRenewal));
	*note = (OwnRenewal){index, node_key, .subtransaction = GetCurrentSubTransactionId()};
	own = lappend(own, note);
	MemoryContextSwitchTo(caller);
	return note;
}

/*
 * Renews the node's leases, of which none lasts longer than this, unless there
 * has been a mark since it was seen.  Every renewal gets a later time than the
 * last, so that a transaction can tell whether its own is still the latest.
 */
bool
renewal_publish(const RenewalRef *seen, int32 node_key, TimestampTz now, Duration longest)
{
	OwnRenewal	 *note = renewal_prepare_note(seen->index, node_key);
	RenewalBlock *block = renewal_lock(seen->index, LW_EXCLUSIVE);
	Renewal		 *renewal = renewal_at(seen->index);
	bool		  unmarked = renewal->marks == seen->marks;

	if (unmarked)
	{
		if (note->after == 0 || note->after != renewal->renewed_at)
			note->before = renewal->renewed_at;
		note->after = renewal->renewed_at = Max(now, renewal->renewed_at + 1);
		renewal->longest = Max(renewal->longest, (uint16) Min(longest / USECS_PER_MINUTE + 1, MOST_MINUTES));
		renewal->lease_row = seen->lease_row;
	}
	LWLockRelease(&block->lock);

	if (note->after == 0)
		own = list_delete_last(own);
	return unmarked;
}

/* Of OwnRenewal. */
const List *
renewal_own(void)
{
	return own;
}

/* Takes back what this transaction has renewed since a subtransaction began, unless another has renewed it since. */
void
renewal_withdraw(SubTransactionId since)
{
	while (own != NIL && ((OwnRenewal *) llast(own))->subtransaction >= since)
	{
		OwnRenewal	 *note = llast(own);
		RenewalBlock *block = renewal_lock(note->index, LW_EXCLUSIVE);
		Renewal		 *renewal = renewal_at(note->index);

		if (renewal->renewed_at == note->after)
		{
			renewal->renewed_at = note->before;
			renewal_tell_block(block, renewal);
		}
		LWLockRelease(&block->lock);
		own = list_delete_last(own);
		pfree(note);
	}
}

/* The transaction has committed. */
void
renewal_keep(void)
{
	own = NIL;
}

static void
renewal_tighten(RenewalBlock *block, Renewal *renewal, RenewalTimer timer)
{
	renewal->timer_at = Min(renewal->timer_at, timer.at);
	if (timer.after_renewal != CLOCK_NEVER)
		renewal->timer_after =
			(uint32) Min(renewal->timer_after, Min(timer.after_renewal / 1000, NO_TIMER - 1));
	renewal_tell_block(block, renewal);
}

/* Has the node's timer run out by then at the latest.  Returns false if there has been a mark since it was seen. */
bool
renewal_set_timer(const RenewalRef *seen, RenewalTimer timer)
{
	RenewalBlock *block = renewal_lock(seen->index, LW_EXCLUSIVE);
	Renewal		 *renewal = renewal_at(seen->index);
	bool		  unmarked = renewal->marks == seen->marks;

	if (unmarked)
	{
		block->timers_set++;
		renewal_tighten(block, renewal, timer);
	}
	LWLockRelease(&block->lock);
	return unmarked;
}

/* An entry that has a timer cannot go while the block is locked, so it is read without the roster's lock. */
static bool
renewal_search_block(uint32 first, InstanceId instance, uint32 from, TimestampTz now, RenewalAlarm *alarm)
{
	RenewalBlock *block = renewal_lock(first, LW_EXCLUSIVE);
	TimestampTz	  quiet_until = CLOCK_NEVER;
	bool		  found = false;

	for (uint32 index = first; index < first + block->used; index++)
	{
		const Renewal	  *renewal = renewal_at(index);
		const RosterEntry *entry = &shared.entries[index];

		quiet_until = Min(quiet_until, renewal_alarm_at(renewal));
		if (found || index < from || renewal_alarm_at(renewal) >= now || entry->instance != instance)
			continue;
		*alarm = (RenewalAlarm){index, block->timers_set, entry->node_key, entry->row, renewal->renewed_at};
		found = true;
	}
	pg_atomic_write_u64(&block->quiet_until, quiet_until);
	LWLockRelease(&block->lock);
	return found;
}

/* Finds the instance's first timer, from this index on, that has run out.  It rings until it is reset. */
bool
renewal_next_alarm(InstanceId instance, uint32 from, TimestampTz now, RenewalAlarm *alarm)
{
	for (uint32 i = from / BLOCK_RENEWALS; i < renewal_blocks(); i++)
	{
		if ((TimestampTz) pg_atomic_read_u64(&shared.renewal_blocks[i].quiet_until) < now &&
			renewal_search_block(i * BLOCK_RENEWALS, instance, from, now, alarm))
			return true;
	}
	return false;
}

/*
 * Replaces a timer by one for the leases that were read after its alarm.  If any
 * was set nearby meanwhile, it may be for a lease that the caller did not see.
 */
void
renewal_reset_timer(const RenewalAlarm *alarm, RenewalTimer timer)
{
	RenewalBlock *block = renewal_lock(alarm->index, LW_EXCLUSIVE);
	Renewal		 *renewal = renewal_at(alarm->index);

	if (block->timers_set == alarm->timers_set)
	{
		renewal->timer_at = CLOCK_NEVER;
		renewal->timer_after = NO_TIMER;
		renewal_tighten(block, renewal, timer);
	}
	LWLockRelease(&block->lock);
}

/* The clock has gone back.  No renewal may lie in the future, and no timer wait for the old time. */
void
renewal_rewind(void)
{
	for (uint32 first = 0; first <= (uint32) settings.max_nodes; first += BLOCK_RENEWALS)
	{
		RenewalBlock *block = renewal_lock(first, LW_EXCLUSIVE);
		TimestampTz	  now = GetCurrentTimestamp();

		for (uint32 index = first; index < first + block->used; index++)
		{
			Renewal *renewal = renewal_at(index);

			renewal->renewed_at = Min(renewal->renewed_at, now);
			if (renewal->timer_at != CLOCK_NEVER)
				renewal->timer_at = Min(renewal->timer_at, now);
			renewal_tell_block(block, renewal);
		}
		LWLockRelease(&block->lock);
	}
}
