/*
 * stream.c
 *     The table "streams".
 */
#include "postgres.h"

#include "store/address.h"
#include "store/row.h"
#include "store/store.h"
#include "store/stream.h"
#include "store/table.h"

#define UNFINISHED_BY_AWAITED_JOB 1

static const Column columns[] = {
	COLUMN(Stream, stream, TEXT),
	COLUMN(Stream, owner, ROLE),
	COLUMN(Stream, first_index, INT8),
	COLUMN(Stream, next_index, INT8),
	COLUMN(Stream, closed, BOOL),
	COLUMN_AS(Stream, trimmed[JOB_COMPLETED], INT8, "trimmed_completed", false),
	COLUMN_AS(Stream, trimmed[JOB_FAILED], INT8, "trimmed_failed", false),
	COLUMN_AS(Stream, trimmed[JOB_CANCELLED], INT8, "trimmed_cancelled", false),
	COLUMN(Stream, checked_index, INT8),
	COLUMN(Stream, awaited_job, INT8),
	COLUMN(Stream, finished, BOOL),
};

static Table streams = TABLE("streams", Stream, columns, "streams_pkey", "streams_unfinished");

bool
stream_find(const char *name, Stream *stream)
{
	return address_find(&streams, name, stream);
}

/* Those that are closed, and not known to have finished. */
List *
stream_walk_unfinished(Walk *walk)
{
	return walk_rows(walk, &streams, UNFINISHED_BY_AWAITED_JOB, GAPS_STREAMS);
}

void
stream_insert_if_new(const char *name, Oid owner)
{
	Stream stream = {.stream = name, .owner = owner};

	row_insert_if_new(&streams, &stream);
}

/* Afterwards the caller sees all the stream's jobs.  Returns false if it has been dropped. */
bool
stream_lock(Stream *stream)
{
	bool locked = row_lock(&streams, stream, LockWaitBlock);

	store_refresh();
	return locked;
}

/* Likewise, but returns false instead of waiting. */
bool
stream_try_lock(Stream *stream)
{
	bool locked = row_lock(&streams, stream, LockWaitSkip);

	store_refresh();
	return locked;
}

/* For assertions. */
bool
stream_is_locked(const Stream *stream)
{
	return row_is_locked(&streams, stream);
}

void
stream_update(Stream *stream)
{
	Assert(stream_is_locked(stream));
	address_update(&streams, stream);
	if (stream->closed && !stream->finished)
		gaps_note_entry(GAPS_STREAMS, stream->awaited_job);
}

void
stream_delete(const Stream *stream)
{
	Assert(stream_is_locked(stream));
	row_delete(&streams, stream, LockWaitBlock);
}
