/*
 * barrier.c
 *     The tables "barriers" and "dependencies".
 */
#include "postgres.h"

#include "store/address.h"
#include "store/barrier.h"
#include "store/row.h"
#include "store/store.h"
#include "store/table.h"
#include "store/walk.h"

#define BY_STREAM  1
#define BY_AWAITED 1

static const char *const state_names[] = {"waiting", "open", "broken", "overfull", NULL};

static const Column barrier_columns[] = {
	COLUMN(Barrier, barrier_id, INT8),		COLUMN(Barrier, dependencies, INT4),
	COLUMN(Barrier, unmet, INT4),			COLUMN(Barrier, with_inputs, BOOL),
	COLUMN_OF(Barrier, state, state_names), COLUMN(Barrier, stream, TEXT),
	COLUMN(Barrier, after_stream, TEXT),	COLUMN(Barrier, cause, TEXT),
	COLUMN(Barrier, inputs, JSONB),
};

static const Column dependency_columns[] = {
	COLUMN(Dependency, barrier_id, INT8),
	COLUMN(Dependency, awaited_id, INT8),
	COLUMN(Dependency, ordinal, INT4),
	COLUMN(Dependency, met, BOOL),
};

static Table barriers = TABLE("barriers", Barrier, barrier_columns, "barriers_pkey", "barriers_stream");
static Table dependencies =
	TABLE("dependencies", Dependency, dependency_columns, "dependencies_pkey", "dependencies_awaited");

void
barrier_insert(Barrier *barrier)
{
	row_insert(&barriers, barrier);
}

bool
barrier_find(int64 barrier_id, Barrier *barrier)
{
	return address_find(&barriers, &barrier_id, barrier);
}

/* Finds and locks it.  Afterwards the caller sees all that earlier holders of the lock did. */
bool
barrier_lock(int64 barrier_id, Barrier *barrier, LockWaitPolicy wait)
{
	bool locked;

	store_refresh();
	locked = barrier_find(barrier_id, barrier) && row_lock(&barriers, barrier, wait);
	store_refresh();
	return locked;
}

/* For assertions. */
bool
barrier_is_locked(const Barrier *barrier)
{
	return row_is_locked(&barriers, barrier);
}

void
barrier_update(Barrier *barrier)
{
	Assert(barrier_is_locked(barrier));
	address_update(&barriers, barrier);
	store_refresh();
}

void
barrier_delete(const Barrier *barrier)
{
	Assert(barrier_is_locked(barrier));
	row_delete(&barriers, barrier, LockWaitBlock);
}

/* The barriers of the jobs that are in this stream. */
void
barrier_scan_stream(RowScan *scan, const char *stream)
{
	ScanKeyData key = scan_key_text(1, stream);

	scan_begin(scan, &barriers, BY_STREAM, &key, 1);
}

void
dependency_insert_all(const List *rows)
{
	row_insert_all(&dependencies, rows);
}

/* Needs the barrier's lock. */
void
dependency_update(Dependency *dependency)
{
	row_update(&dependencies, dependency);
}

/* Likewise. */
void
dependency_delete(const Dependency *dependency)
{
	row_delete(&dependencies, dependency, LockWaitBlock);
}

/* A barrier's dependencies, in order. */
List *
dependency_list(int64 barrier_id, int32 from_ordinal, int limit)
{
	ScanKeyData keys[] = {scan_key_int8(1, BTEqualStrategyNumber, barrier_id),
						  scan_key_int4(2, BTGreaterEqualStrategyNumber, from_ordinal)};

	return scan_list(&dependencies, 0, keys, lengthof(keys), limit);
}

/* There are several if after_jobs named the job more than once. */
List *
dependency_list_between(int64 awaited_id, int64 barrier_id)
{
	ScanKeyData keys[] = {scan_key_int8(1, BTEqualStrategyNumber, awaited_id),
						  scan_key_int8(2, BTEqualStrategyNumber, barrier_id)};

	return scan_list(&dependencies, BY_AWAITED, keys, lengthof(keys), PG_INT32_MAX);
}

static int
dependency_compare(const ListCell *a, const ListCell *b)
{
	int64 first = ((const Dependency *) lfirst(a))->awaited_id;
	int64 second = ((const Dependency *) lfirst(b))->awaited_id;

	return (first > second) - (first < second);
}

/* By job, which is the order in which a stream's jobs are deleted. */
void
dependency_sort_for_pinning(List *rows)
{
	list_sort(rows, dependency_compare);
}

/* The first barrier, from this one on, that depends on a job or stream; 0 if there is none. */
int64
dependency_next_barrier(int64 awaited_id, int64 from_barrier_id)
{
	ScanKeyData keys[] = {scan_key_int8(1, BTEqualStrategyNumber, awaited_id),
						  scan_key_int8(2, BTGreaterEqualStrategyNumber, from_barrier_id)};
	Dependency	first;

	return scan_first(&dependencies, BY_AWAITED, keys, lengthof(keys), &first) ? first.barrier_id : 0;
}

bool
dependency_any_may_exist(void)
{
	return walk_may_find_any(&dependencies, 0);
}
