/*
 * roster.c
 *     The nodes that this server has heard from, and their seats at queues.
 *
 * A chained hash table over arrays.  dynahash would add 24 bytes of pointers to
 * each entry, and a line needs its places in one array.  Names are not stored:
 * an entry is found by its name's hash and confirmed by its node's key.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "prefetch.h"
#include "settings.h"
#include "shared/account_seat.h"
#include "shared/board.h"
#include "shared/instance.h"
#include "shared/layout.h"
#include "shared/roster.h"
#include "shared/seat.h"

/* The launcher tidies this many buckets a second. */
#define TIDY_BUCKETS 20000

/* When room is short, nodes make way that have been silent for this long and for offline_after. */
#define EVICTION_SILENCE (10 * USECS_PER_MINUTE)

/* A bucket whose lock is held. */
typedef struct Bucket
{
	uint32 *first;
	LWLock *lock;
	uint16	tag;
} Bucket;

static Bucket
roster_lock_bucket(uint32 index, LWLockMode mode)
{
	Bucket bucket = {&shared.buckets[index], &shared.roster_locks[index % ROSTER_LOCKS].lock};

	LWLockAcquire(bucket.lock, mode);
	return bucket;
}

static uint64
roster_hash(const char *node_id)
{
	return hash_bytes_extended((const unsigned char *) node_id, (int) strlen(node_id),
							   shared.control->hash_seed + instance_current());
}

static uint32
roster_bucket_of(uint64 hash)
{
	return (uint32) hash % (uint32) settings.max_nodes;
}

static Bucket
roster_lock(const char *node_id, LWLockMode mode)
{
	uint64 hash = roster_hash(node_id);
	Bucket bucket = roster_lock_bucket(roster_bucket_of(hash), mode);

	bucket.tag = (uint16) (hash >> 48);
	return bucket;
}

/* The link that leads to the node's entry, or the bucket's last, which is 0.  A key of 0 matches any. */
static uint32 *
roster_link(const Bucket *bucket, int32 node_key)
{
	uint32 *link = bucket->first;

	Assert(LWLockHeldByMe(bucket->lock));
	for (; *link != 0; link = &shared.entries[*link].next)
	{
		const RosterEntry *entry = &shared.entries[*link];

		if (entry->tag == bucket->tag && entry->instance == instance_current() &&
			(node_key == 0 || entry->node_key == node_key))
			break;
	}
	return link;
}

static RosterEntry *
roster_find(const Bucket *bucket, int32 node_key)
{
	uint32 index = *roster_link(bucket, node_key);

	return index == 0 ? NULL : &shared.entries[index];
}

/* Free elements are chained through their own `next`. */
static uint32 *
roster_pool_link(const Pool *pool, uint32 index)
{
	return pool == &shared.control->entry_pool ? &shared.entries[index].next : &shared.seats[index].next;
}

/* 0 if all are in use. */
static uint32
roster_pool_take(Pool *pool)
{
	uint32 index = 0;

	LWLockAcquire(shared.pool_lock, LW_EXCLUSIVE);
	if (pool->first_free != 0)
	{
		index = pool->first_free;
		pool->first_free = *roster_pool_link(pool, index);
	}
	else if (pool->ever_used < (uint32) settings.max_nodes)
	{
		index = pool->ever_used + 1;
		if (pool == &shared.control->seat_pool)
			shared.seats[index].board = 0;
		pool->ever_used = index;
	}
	pool->in_use += index != 0;
	LWLockRelease(shared.pool_lock);
	return index;
}

/* Takes the element that a link leads to out of its chain, and frees it. */
static void
roster_pool_return(Pool *pool, uint32 *link)
{
	uint32	index = *link;
	uint32 *next = roster_pool_link(pool, index);

	*link = *next;
	LWLockAcquire(shared.pool_lock, LW_EXCLUSIVE);
	*next = pool->first_free;
	pool->first_free = index;
	pool->in_use--;
	LWLockRelease(shared.pool_lock);
}

/* New entries go first, so that a name which is registered again finds its latest node. */
static RosterEntry *
roster_find_or_add(const Bucket *bucket, int32 node_key)
{
	RosterEntry *entry = roster_find(bucket, node_key);
	uint32		 index;

	if (entry != NULL || (index = roster_pool_take(&shared.control->entry_pool)) == 0)
		return entry;

	shared.entries[index] = (RosterEntry){
		.instance = instance_current(), .node_key = node_key, .next = *bucket->first, .tag = bucket->tag};
	*bucket->first = index;
	renewal_open(index);
	return &shared.entries[index];
}

static SeatRef
roster_seat_of(const RosterEntry *entry, int32 node_key, BoardId board)
{
	SeatRef seat = {board, LINE_NONE, node_key};

	for (LineId id = entry == NULL ? LINE_NONE : entry->first_seat; id != LINE_NONE;
		 id = shared.seats[id].next)
	{
		if (shared.seats[id].board == board)
			seat.id = id;
		else
			seat.has_others = true;
	}
	return seat;
}

static LineId
roster_add_seat(RosterEntry *entry, BoardId board_id)
{
	Board *board = board_lock(board_id, LW_EXCLUSIVE);
	LineId id;

	if (board == NULL)
		return LINE_NONE;

	id = roster_pool_take(&shared.control->seat_pool);
	if (id != LINE_NONE)
	{
		shared.places[id] = (LinePlace){0};
		shared.members[id] = (TurnMember){0};
		shared.seats[id] = (Seat){.board = board_id, .node_key = entry->node_key, .next = entry->first_seat};
		entry->first_seat = id;
	}
	board_unlock(board);
	return id;
}

static void
roster_free_seat(LineId *link)
{
	Seat  *seat = &shared.seats[*link];
	Board *board = board_lock(seat->board, LW_EXCLUSIVE);

	seat->board = 0;
	if (board != NULL)
	{
		TurnContext context = board_context(board, *link, 0);

		turn_step_out(&context);
		presence_want(&board->presence, &seat->presence, 0);
		board_stir(board);
		board_unlock(board);
	}
	account_seat_release(shared.members[*link].account);
	roster_pool_return(&shared.control->seat_pool, link);
}

/* Those at boards that have gone. */
static void
roster_free_orphaned_seats(RosterEntry *entry)
{
	LineId *link = &entry->first_seat;

	while (*link != LINE_NONE)
	{
		if (board_peek(shared.seats[*link].board) == NULL)
			roster_free_seat(link);
		else
			link = &shared.seats[*link].next;
	}
}

/* Returns false if the entry must stay for its renewal, as one that has never been heard.  Its seats go anyway. */
static bool
roster_free_entry(uint32 *link)
{
	RosterEntry *entry = &shared.entries[*link];

	while (entry->first_seat != LINE_NONE)
		roster_free_seat(&entry->first_seat);
	if (!renewal_close(*link, !instance_exists(entry->instance)))
	{
		entry->last_seen_at = 0;
		return false;
	}
	roster_pool_return(&shared.control->entry_pool, link);
	return true;
}

/* Call a little before roster_recall(). */
void
roster_prefetch(const char *node_id)
{
	prefetch(&shared.buckets[roster_bucket_of(roster_hash(node_id))], sizeof(uint32));
}

/* It also sends for the node's seat, and if asked its renewal, which arrive while its row is being read. */
Whereabouts
roster_recall(const char *node_id, bool to_renew)
{
	Bucket		 bucket = roster_lock(node_id, LW_SHARED);
	RosterEntry *entry = roster_find(&bucket, 0);
	Whereabouts	 found = {.seat = LINE_NONE};

	ItemPointerSetInvalid(&found.row);
	if (entry != NULL)
	{
		found = (Whereabouts){entry->row, entry->first_seat};
		seat_prefetch(found.seat);
		if (to_renew)
			renewal_prefetch(entry - shared.entries);
	}
	LWLockRelease(bucket.lock);
	return found;
}

void
roster_remember_row(const char *node_id, int32 node_key, ItemPointerData row)
{
	Bucket		 bucket = roster_lock(node_id, LW_EXCLUSIVE);
	RosterEntry *entry = roster_find(&bucket, node_key);

	if (entry != NULL)
		entry->row = row;
	LWLockRelease(bucket.lock);
}

/* Notes a call from a node, and seats it at a board unless that is 0. */
SeatRef
roster_hear(const char *node_id, int32 node_key, ItemPointerData row, BoardId board, TimestampTz now)
{
	Bucket		 bucket = roster_lock(node_id, LW_EXCLUSIVE);
	RosterEntry *entry = roster_find_or_add(&bucket, node_key);
	SeatRef		 seat = roster_seat_of(entry, node_key, board);

	if (entry != NULL)
	{
		entry->row = row;
		entry->last_seen_at = now;
		if (seat.id == LINE_NONE && board != 0)
		{
			roster_free_orphaned_seats(entry);
			seat.id = roster_add_seat(entry, board);
		}
	}
	LWLockRelease(bucket.lock);

	if (board != 0 && seat.id == LINE_NONE && pg_atomic_test_set_flag(&shared.control->warned_of_nodes))
		ereport(WARNING, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						  errmsg("fairsched has no room in shared memory for node \"%s\"", node_id),
						  errdetail("Such nodes get work as they ask for it, without taking turns."),
						  errhint("Raise fairsched.max_nodes.")));
	return seat;
}

SeatRef
roster_find_seat(const char *node_id, int32 node_key, BoardId board)
{
	Bucket	bucket = roster_lock(node_id, LW_SHARED);
	SeatRef seat = roster_seat_of(roster_find(&bucket, node_key), node_key, board);

	LWLockRelease(bucket.lock);
	return seat;
}

/* 0 if it is not known. */
TimestampTz
roster_last_seen(const char *node_id, int32 node_key)
{
	Bucket		 bucket = roster_lock(node_id, LW_SHARED);
	RosterEntry *entry = roster_find(&bucket, node_key);
	TimestampTz	 last_seen_at = entry == NULL ? 0 : entry->last_seen_at;

	LWLockRelease(bucket.lock);
	return last_seen_at;
}

static RenewalRef
roster_use_renewal(const char *node_id, int32 node_key, RenewalRef (*use)(uint32 index))
{
	Bucket	   bucket = roster_lock(node_id, LW_SHARED);
	uint32	   index = *roster_link(&bucket, node_key);
	RenewalRef renewal = index == 0 ? (RenewalRef){0} : use(index);

	LWLockRelease(bucket.lock);
	return renewal;
}

RenewalRef
roster_read_renewal(const char *node_id, int32 node_key)
{
	return roster_use_renewal(node_id, node_key, renewal_read);
}

RenewalRef
roster_mark_renewal(const char *node_id, int32 node_key)
{
	return roster_use_renewal(node_id, node_key, renewal_mark);
}

/* As roster_read_renewal(), but a node that has no entry gets one if there is room. */
RenewalRef
roster_make_renewal(const char *node_id, int32 node_key)
{
	RenewalRef	 renewal = roster_read_renewal(node_id, node_key);
	Bucket		 bucket;
	RosterEntry *entry;

	if (renewal.index != 0)
		return renewal;

	bucket = roster_lock(node_id, LW_EXCLUSIVE);
	if ((entry = roster_find_or_add(&bucket, node_key)) != NULL)
		renewal = renewal_read(entry - shared.entries);
	LWLockRelease(bucket.lock);
	return renewal;
}

static void
roster_visit_seats(const char *node_id, int32 node_key, void (*visit)(const SeatRef *seat))
{
	Bucket		 bucket = roster_lock(node_id, LW_SHARED);
	RosterEntry *entry = roster_find(&bucket, node_key);

	for (LineId id = entry == NULL ? LINE_NONE : entry->first_seat; id != LINE_NONE;
		 id = shared.seats[id].next)
		visit(&(SeatRef){shared.seats[id].board, id, node_key});
	LWLockRelease(bucket.lock);
}

/* Takes a node out of every line, so that no job is held for it. */
void
roster_step_out(const char *node_id, int32 node_key)
{
	roster_visit_seats(node_id, node_key, seat_step_out);
}

/* The node has no free slot.  It stays only in the lines of queues that have patience. */
void
roster_set_busy(const char *node_id, int32 node_key)
{
	roster_visit_seats(node_id, node_key, seat_set_busy);
}

void
roster_forget(const char *node_id, int32 node_key)
{
	Bucket	bucket = roster_lock(node_id, LW_EXCLUSIVE);
	uint32 *link = roster_link(&bucket, node_key);

	if (*link != 0)
		roster_free_entry(link);
	LWLockRelease(bucket.lock);
}

static void
roster_tidy_bucket(uint32 index, TimestampTz evict_before)
{
	Bucket	bucket = roster_lock_bucket(index, LW_EXCLUSIVE);
	uint32 *link = bucket.first;

	while (*link != 0)
	{
		RosterEntry *entry = &shared.entries[*link];

		if ((!instance_exists(entry->instance) || entry->last_seen_at <= evict_before) &&
			roster_free_entry(link))
			continue;
		roster_free_orphaned_seats(entry);
		link = &entry->next;
	}
	LWLockRelease(bucket.lock);
}

/* Frees what belongs to dropped queues and extensions, in a part of the table.  For the launcher. */
void
roster_tidy(void)
{
	static uint32 next_bucket;
	uint32		  in_use = Max(shared.control->entry_pool.in_use, shared.control->seat_pool.in_use);
	TimestampTz	  evict_before = 0;

	if (in_use > 0.9 * settings.max_nodes)
		evict_before = GetCurrentTimestamp() - Max(EVICTION_SILENCE, clock_from_ms(settings.offline_after));

	for (int i = 0; i < Min(TIDY_BUCKETS, settings.max_nodes); i++)
	{
		next_bucket = (next_bucket + 1) % settings.max_nodes;
		if (shared.buckets[next_bucket] != 0)
			roster_tidy_bucket(next_bucket, evict_before);
	}
}

/* Seats are numbered from 1 to this. */
int
roster_seats_ever_used(void)
{
	uint32 count;

	LWLockAcquire(shared.pool_lock, LW_SHARED);
	count = shared.control->seat_pool.ever_used;
	LWLockRelease(shared.pool_lock);
	return (int) count;
}
