/*
 * awaited.c
 *     The table "awaited_streams".
 */
#include "postgres.h"

#include "store/awaited.h"
#include "store/row.h"
#include "store/store.h"
#include "store/table.h"

#define BY_STREAM 1
#define WAITING	  2

static const char *const state_names[] = {"waiting", "met", "broken", NULL};

static const Column columns[] = {
	COLUMN(AwaitedStream, awaited_id, INT8),	 COLUMN(AwaitedStream, completed_before, INT8),
	COLUMN(AwaitedStream, search_from, ORDINAL), COLUMN(AwaitedStream, culprit, ORDINAL),
	COLUMN(AwaitedStream, stream, TEXT),		 COLUMN_OF(AwaitedStream, state, state_names),
	COLUMN(AwaitedStream, cause, TEXT),
};

static Table awaited_streams = TABLE("awaited_streams", AwaitedStream, columns, "awaited_streams_pkey",
									 "awaited_streams_stream", "awaited_streams_waiting");

void
awaited_insert(AwaitedStream *awaited)
{
	row_insert(&awaited_streams, awaited);
	gaps_note_entry(GAPS_AWAITED_STREAMS, awaited->awaited_id);
}

/* awaited may be NULL. */
bool
awaited_find(const char *stream, AwaitedStream *awaited)
{
	ScanKeyData key = scan_key_text(1, stream);

	return scan_first(&awaited_streams, BY_STREAM, &key, 1, awaited);
}

bool
awaited_find_by_id(int64 awaited_id, AwaitedStream *awaited)
{
	return scan_job(&awaited_streams, awaited_id, awaited);
}

/* A peek can miss a row whose update commits meanwhile, so only the snapshot says that it is gone. */
RowFate
awaited_peek(int64 awaited_id, AwaitedStream *awaited)
{
	RowFate fate = scan_peek(&awaited_streams, awaited_id, awaited);

	return fate == ROW_ABSENT && awaited_find_by_id(awaited_id, NULL) ? ROW_IN_FLUX : fate;
}

/* Afterwards the caller sees all that earlier holders of the lock did. */
bool
awaited_lock(AwaitedStream *awaited, LockWaitPolicy wait)
{
	bool locked = row_lock(&awaited_streams, awaited, wait);

	store_refresh();
	return locked;
}

void
awaited_update(AwaitedStream *awaited)
{
	Assert(row_is_locked(&awaited_streams, awaited));
	row_update(&awaited_streams, awaited);
	if (awaited->state == AWAITED_WAITING)
		gaps_note_entry(GAPS_AWAITED_STREAMS, awaited->awaited_id);
	store_refresh();
}

void
awaited_delete(const AwaitedStream *awaited)
{
	Assert(row_is_locked(&awaited_streams, awaited));
	row_delete(&awaited_streams, awaited, LockWaitBlock);
}

List *
awaited_walk_waiting(Walk *walk)
{
	return walk_rows(walk, &awaited_streams, WAITING, GAPS_AWAITED_STREAMS);
}
