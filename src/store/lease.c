/*
 * lease.c
 *     Open leases, and the log of those that have ended.
 */
#include "postgres.h"

#include "access/xact.h"
#include "port/pg_bswap.h"

#include "settings.h"
#include "shared/lease_row.h"
#include "store/address.h"
#include "store/catalog.h"
#include "store/hold.h"
#include "store/lease.h"
#include "store/reuse.h"
#include "store/row.h"
#include "store/secret.h"
#include "store/sift.h"
#include "store/slot.h"
#include "store/store.h"
#include "store/table.h"

#define BY_NODE		1
#define BY_DEADLINE 2

const char *const lease_outcome_names[] = {"pending",	"completed", "failed",	 "expired",	   "released",
										   "cancelled", "outvoted",	 "rejected", "superseded", NULL};
const char *const lease_reason_names[] = {
	"first_in_line", "enough_for_all", "held_too_long", "first_come", "untracked", "backup", NULL};

/* clang-format off */
#define COMMON_COLUMNS \
	COLUMN(Lease, job_id, INT8), \
	COLUMN(Lease, assignment_id, INT8), \
	COLUMN(Lease, lease_id, UUID), \
	COLUMN(Lease, node_key, INT4), \
	COLUMN(Lease, node_id, TEXT), \
	COLUMN(Lease, account, TEXT), \
	COLUMN(Lease, queue, TEXT), \
	COLUMN(Lease, stream, TEXT), \
	COLUMN(Lease, project, TEXT), \
	COLUMN(Lease, cost, FLOAT8), \
	COLUMN(Lease, attempt, INT4), \
	COLUMN(Lease, assigned_at, TIMESTAMP), \
	COLUMN_OF(Lease, strategy, settings_strategy_names), \
	COLUMN_OF(Lease, reason, lease_reason_names), \
	COLUMN(Lease, weight, FLOAT8), \
	COLUMN(Lease, reputation, FLOAT8), \
	COLUMN(Lease, recent_jobs_count, FLOAT8), \
	COLUMN(Lease, standing, FLOAT8), \
	COLUMN(Lease, place_in_line, INT4), \
	COLUMN(Lease, in_cooldown, BOOL), \
	COLUMN(Lease, held_for_busy, BOOL), \
	COLUMN(Lease, resumed, BOOL), \
	COLUMN(Lease, waited, DURATION)
/* clang-format on */

static const Column open_columns[] = {
	COMMON_COLUMNS,
	COLUMN(Lease, deadline, TIMESTAMP),
	COLUMN(Lease, renewed_at, TIMESTAMP),
	COLUMN(Lease, lease_duration, DURATION),
	COLUMN_OR_NULL(Lease, max_runtime, DURATION),
	COLUMN(Lease, in_quorum, BOOL),
	COLUMN(Lease, has_checkpoint, BOOL),
	COLUMN(Lease, may_race, BOOL),
	COLUMN_OR_NULL(Lease, project_key, INT4),
	COLUMN_OR_NULL(Lease, slot, INT8),
};

static const Column ended_columns[] = {
	COMMON_COLUMNS,
	COLUMN(Lease, ended_at, TIMESTAMP),
	COLUMN_OF(Lease, outcome, lease_outcome_names),
	COLUMN(Lease, answered, BOOL),
	COLUMN(Lease, error, TEXT),
};

static Table open_leases =
	TABLE("open_leases", Lease, open_columns, "open_leases_pkey", "open_leases_node", "open_leases_deadline");
static Table	ended_leases = TABLE("ended_leases", Lease, ended_columns, "ended_leases_pkey");
static Sequence assignment_ids = {"assignment_ids"};
static Reuse	open_room;

/*
 * Gives a new lease its ids.  The lease id is a version 8 UUID of the job's id
 * and 62 random bits.  The former finds the lease by primary key; the latter
 * keep it secret, and unique even if a failover hands out a job id again.
 */
void
lease_identify(Lease *lease)
{
	uint64 job_id = (uint64) lease->job_id;
	uint64 halves[2];

	halves[0] = pg_hton64((job_id >> 12) << 16 | 0x8000 | (job_id & 0xFFF));
	halves[1] = pg_hton64(UINT64CONST(1) << 63 | secret_next() >> 2);
	memcpy(lease->lease_id.data, halves, UUID_LEN);
	lease->assignment_id = catalog_next_value(&assignment_ids);
}

int64
lease_job_of(const pg_uuid_t *lease_id)
{
	uint64 half;

	memcpy(&half, lease_id->data, sizeof(half));
	half = pg_ntoh64(half);
	return (int64) ((half >> 16) << 12 | (half & 0xFFF));
}

/* Takes the same time wherever the ids differ. */
bool
lease_has_id(const Lease *lease, const pg_uuid_t *lease_id)
{
	uint64 own[2];
	uint64 other[2];

	memcpy(own, lease->lease_id.data, UUID_LEN);
	memcpy(other, lease_id->data, UUID_LEN);
	return ((own[0] ^ other[0]) | (own[1] ^ other[1])) == 0;
}

/* By job, which is the order of locking, then by age. */
int
lease_order(const Lease *first, const Lease *second)
{
	if (first->job_id != second->job_id)
		return first->job_id < second->job_id ? -1 : 1;
	return (first->assignment_id > second->assignment_id) - (first->assignment_id < second->assignment_id);
}

static int
lease_compare(const ListCell *a, const ListCell *b)
{
	return lease_order(lfirst(a), lfirst(b));
}

void
lease_insert_all(const List *leases)
{
	ListCell *cell;

	reuse_offer_room(&open_room, &open_leases);
	row_insert_all(&open_leases, leases);
	foreach(cell, leases)
	{
		const Lease *lease = lfirst(cell);

		gaps_note_entry(GAPS_DEADLINES, lease->deadline);
		lease_row_remember(lease->job_id, lease->tid);
	}
}

/* The open lease with this id, if its address is remembered.  NULL does not mean that it has ended. */
Lease *
lease_recall(const pg_uuid_t *lease_id)
{
	ItemPointerData address = lease_row_recall(lease_job_of(lease_id));
	Lease		   *lease = palloc(sizeof(Lease));

	return address_read(&open_leases, &address, lease) && lease_has_id(lease, lease_id) ? lease : NULL;
}

/*
 * The open lease with this id, or NULL.  The versions that an old snapshot keeps
 * are indexed in the order of their addresses, so it looks at the last first.
 */
Lease *
lease_find(const pg_uuid_t *lease_id)
{
	ScanKeyData key = scan_key_int8(1, BTEqualStrategyNumber, lease_job_of(lease_id));
	Lease	   *lease = palloc(sizeof(Lease));
	RowScan		scan;
	bool		found;

	scan_begin(&scan, &open_leases, 0, &key, 1);
	scan.direction = BackwardScanDirection;
	do
		found = scan_next(&scan, lease);
	while (found && !lease_has_id(lease, lease_id));
	scan_end(&scan);
	return found ? lease : NULL;
}

/* As scan_jobs(): the ids ascend, and leases of jobs between them may be returned too. */
List *
lease_list_of_jobs(const int64 *job_ids, int count)
{
	return scan_jobs(&open_leases, job_ids, count);
}

/*
 * in_flight is from the node's row, under the same snapshot.  The index has the
 * row that was last renewed first, so stopping at that many leaves out the dead versions that
 * an old snapshot keeps.
 */
List *
lease_list_of_node(int32 node_key, int in_flight)
{
	ScanKeyData key = scan_key_int4(1, BTEqualStrategyNumber, node_key);
	List	   *leases = scan_list(&open_leases, BY_NODE, &key, 1, in_flight);

	list_sort(leases, lease_compare);
	return leases;
}

/* As lease_list_of_node(), with a guess at the address of a node's only lease. */
Inspection
lease_inspect_of_node(int32 node_key, int in_flight, ItemPointerData guess)
{
	Inspection found;

	if (in_flight == 1)
	{
		Lease *lease = palloc(sizeof(Lease));
		bool   is_free;

		if (address_inspect(&open_leases, &guess, lease, &is_free) && lease->node_key == node_key)
			return (Inspection){list_make1(lease), .taken = !is_free};
	}
	found = scan_inspect(&open_leases, BY_NODE, scan_key_int4(1, BTEqualStrategyNumber, node_key), in_flight);
	list_sort(found.rows, lease_compare);
	return found;
}

List *
lease_walk_by_deadline(Walk *walk, GapIndex gaps)
{
	return walk_rows(walk, &open_leases, BY_DEADLINE, gaps);
}

bool
lease_any_may_be_open(void)
{
	return walk_may_find_any(&open_leases, BY_DEADLINE);
}

/* Is any lease open in this queue? */
bool
lease_exists(const char *queue)
{
	return sift_has_text(&open_leases, "queue", queue);
}

/* Not for the default project. */
bool
lease_exists_in_project(int32 project_key)
{
	return sift_has_int4(&open_leases, "project_key", project_key);
}

/* The project's open leases from before its present limit. */
Census
lease_count_older(int32 project_key, int64 first_slot)
{
	return census_take(&open_leases, project_key, first_slot);
}

/* Reads a lease again under the present snapshot.  Returns false if it has ended. */
bool
lease_reread(Lease *lease)
{
	ScanKeyData keys[] = {scan_key_int8(1, BTEqualStrategyNumber, lease->job_id),
						  scan_key_int8(2, BTEqualStrategyNumber, lease->assignment_id)};

	return scan_first(&open_leases, 0, keys, lengthof(keys), lease);
}

/* Reads the lease again if it has changed.  Returns false if it has ended. */
bool
lease_lock(Lease *lease)
{
	return row_lock(&open_leases, lease, LockWaitBlock);
}

/* The node's lock does not keep off a cancellation, nor a user's SELECT FOR SHARE or foreign key. */
bool
lease_try_lock(Lease *lease)
{
	return row_lock(&open_leases, lease, LockWaitSkip);
}

/* The caller holds the node's lock.  Returns false, without waiting, if the lease is being taken back or has been. */
bool
lease_update(Lease *lease)
{
	/* The heap has no update that does not wait, so the lock is taken first. */
	if (!lease_try_lock(lease))
		return false;
	row_update(&open_leases, lease);
	gaps_note_entry(GAPS_DEADLINES, lease->deadline);
	lease_row_remember(lease->job_id, lease->tid);
	return true;
}

static bool
lease_lock_and_undo(void *lease)
{
	if (lease_reread(lease))
		row_lock(&open_leases, lease, LockWaitBlock);
	return false;
}

/* Waits until lease_try_delete() could have the lease, but keeps no lock.  Only its key need be set. */
void
lease_await(Lease *lease)
{
	store_attempt(lease_lock_and_undo, lease);
}

/* Cheaper than lease_await(), but it does not wait for a mere lock. */
void
lease_await_writers(const List *leases)
{
	hold_await_writers(&open_leases, leases);
}

/* Every lease ends here.  Returns false if this version has been updated or deleted. */
static bool
lease_delete_version(const Lease *lease)
{
	if (!row_delete(&open_leases, lease, LockWaitBlock))
		return false;
	reuse_note_deletion(&open_room, lease->tid);
	slot_give_back(lease->project_key, lease->slot);
	return true;
}

/* Returns false, without waiting, if another transaction has the lease or has ended it. */
bool
lease_try_delete(Lease *lease)
{
	return lease_try_lock(lease) && lease_delete_version(lease);
}

/* For a lease that was read before its node was locked.  Returns false if it has ended since. */
bool
lease_delete(Lease *lease)
{
	while (!lease_delete_version(lease))
	{
		store_refresh();
		if (!lease_reread(lease))
			return false;
	}
	return true;
}

void
lease_log_all(const List *leases)
{
	ListCell *cell;

	row_insert_all(&ended_leases, leases);
	foreach(cell, leases)
		gaps_note_entry(GAPS_ENDED_LEASES, ((const Lease *) lfirst(cell))->assigned_at);
}

List *
lease_log_of_job(int64 job_id)
{
	return scan_jobs(&ended_leases, &job_id, 1);
}

/* Changes the outcome of an ended lease, unless retention has just removed it.  For usage_revise_lease(). */
void
lease_log_revise(Lease *lease, Outcome outcome, const char *error)
{
	bool exists = row_lock(&ended_leases, lease, LockWaitBlock);

	lease->outcome = outcome;
	lease->error = error;
	if (exists)
		row_update(&ended_leases, lease);
}
