/*
 * copy.c
 *     The copies of jobs that are ready or scheduled.
 *
 * Every change is reported to shared/effects.c, since the hints depend on it.
 */
#include "postgres.h"

#include "common/int.h"
#include "utils/fmgroids.h"

#include "shared/effects.h"
#include "store/copy.h"
#include "store/row.h"
#include "store/sift.h"
#include "store/table.h"

#define BY_DUE_TIME 1

/* About how many rows other backends take between one scan and the next. */
#define GLANCE_JOBS 8

static const Column columns[] = {
	COLUMN(Copy, queue_key, INT4),	 COLUMN(Copy, copy, INT4),			COLUMN(Copy, place, INT8),
	COLUMN(Copy, job_id, INT8),		 COLUMN(Copy, ready_at, TIMESTAMP), COLUMN(Copy, record, ADDRESS),
	COLUMN(Copy, project_key, INT4),
};

static Table tables[] = {
	[COPY_SCHEDULED] = TABLE("scheduled_jobs", Copy, columns, "scheduled_jobs_pkey", "scheduled_jobs_due"),
	[COPY_READY] = TABLE("ready_jobs", Copy, columns, "ready_jobs_pkey"),
};

/* How far, in places, the latest scans had to go for their first row. */
static int64 stride;

void
copy_insert_all(CopyState state, const List *copies)
{
	ListCell *cell;

	foreach(cell, copies)
	{
		const Copy *copy = lfirst(cell);

		if (state == COPY_READY)
			effects_note_added(copy->queue_key, copy->project_key, copy_position(copy));
		else
			effects_note_added(copy->queue_key, EFFECTS_SCHEDULED, copy_due(copy));
	}
	row_insert_all(&tables[state], copies);
}

bool
copy_delete(CopyState state, const Copy *copy, LockWaitPolicy wait)
{
	if (!row_delete(&tables[state], copy, wait))
		return false;
	effects_note_removed(copy->queue_key, state == COPY_READY ? copy->project_key : EFFECTS_SCHEDULED);
	return true;
}

/* The copies of one job. */
List *
copy_list(CopyState state, int32 queue_key, int32 project_key, Position job)
{
	ScanKeyData keys[] = {scan_key_int4(1, BTEqualStrategyNumber, queue_key),
						  scan_key_int4(2, BTEqualStrategyNumber, project_key),
						  scan_key_int8(3, BTEqualStrategyNumber, job.place),
						  scan_key_int8(4, BTEqualStrategyNumber, job.job_id)};

	if (state == COPY_SCHEDULED)
		return scan_jobs(&tables[state], &job.job_id, 1);
	return scan_list(&tables[state], 0, keys, lengthof(keys), PG_INT32_MAX);
}

bool
copy_exists(CopyState state, int32 queue_key)
{
	ScanKeyData key = scan_key_int4(1, BTEqualStrategyNumber, queue_key);

	return scan_first(&tables[state], state == COPY_READY ? 0 : BY_DUE_TIME, &key, 1, NULL);
}

bool
copy_is_scheduled_in_project(int32 project_key)
{
	return sift_has_int4(&tables[COPY_SCHEDULED], "project_key", project_key);
}

/* The first ready copy of the project with this key, or else of the next that has one. */
bool
copy_first_ready(int32 queue_key, int32 from_project_key, Copy *copy)
{
	ScanKeyData keys[] = {scan_key_int4(1, BTEqualStrategyNumber, queue_key),
						  scan_key_int4(2, BTGreaterEqualStrategyNumber, from_project_key)};

	return scan_first(&tables[COPY_READY], 0, keys, lengthof(keys), copy);
}

/* The key "(this column, the next) >= from".  access/skey.h describes row comparisons. */
static ScanKeyData
copy_key_from(ScanKeyData *members, AttrNumber column, RegProcedure compare_places, Position from)
{
	ScanKeyEntryInitialize(&members[0], SK_ROW_MEMBER, column, BTGreaterEqualStrategyNumber, InvalidOid,
						   InvalidOid, compare_places, Int64GetDatum(from.place));
	ScanKeyEntryInitialize(&members[1], SK_ROW_MEMBER | SK_ROW_END, (AttrNumber) (column + 1),
						   BTGreaterEqualStrategyNumber, InvalidOid, InvalidOid, F_BTINT8CMP,
						   Int64GetDatum(from.job_id));
	return (ScanKeyData){.sk_flags = SK_ROW_HEADER,
						 .sk_attno = column,
						 .sk_strategy = BTGreaterEqualStrategyNumber,
						 .sk_argument = PointerGetDatum(members)};
}

/*
 * A B-tree scan tests every entry up to its bound or the end of the page before
 * it returns the first.  So a scan begins with a glance, as far as a few jobs have
 * lately reached.  Those that were submitted together share a place and have close
 * ids.  Without it a single job takes 7 to 10% more instructions.
 */
static Position
copy_glance_until(Position from, int jobs)
{
	int64 reach;
	int64 place;

	if (stride == 0)
		return (Position){from.place, from.job_id + jobs};
	if (pg_mul_s64_overflow(stride, jobs, &reach) || pg_add_s64_overflow(from.place, reach, &place))
		return POSITION_END;
	return (Position){place, 0};
}

static void
copy_learn_stride(int64 from, int64 found)
{
	int64 distance;

	if (from != POSITION_BEGINNING.place && !pg_sub_s64_overflow(found, from, &distance))
		stride = Max(distance, stride / 4);
}

static void
copy_open_span(ReadyScan *ready)
{
	Span		span = ready->left.at[0];
	ScanKeyData keys[5] = {scan_key_int4(1, BTEqualStrategyNumber, ready->queue_key),
						   scan_key_int4(2, BTEqualStrategyNumber, ready->project_key)};
	int			nkeys = 2;

	if (ready->glance > 0)
		span.to = position_earlier(span.to, copy_glance_until(span.from, ready->glance));
	ready->glance = 0;

	if (span.from.place == span.to.place)
	{
		keys[nkeys++] = scan_key_int8(3, BTEqualStrategyNumber, span.from.place);
		keys[nkeys++] = scan_key_int8(4, BTGreaterEqualStrategyNumber, span.from.job_id);
		keys[nkeys++] = scan_key_int8(4, BTLessEqualStrategyNumber, span.to.job_id);
	}
	else
	{
		keys[nkeys++] = copy_key_from(ready->members, 3, F_BTINT8CMP, span.from);
		if (position_precedes(span.to, POSITION_END))
			keys[nkeys++] = scan_key_int8(3, BTLessEqualStrategyNumber, span.to.place);
	}
	if (ready->counting)
		scan_begin_count(&ready->scan, &tables[COPY_READY], 0, keys, nkeys);
	else
		scan_begin(&ready->scan, &tables[COPY_READY], 0, keys, nkeys);
	ready->open = true;
	ready->until = span.to;
	spans_drop_before(&ready->left, position_after(span.to));
}

/* wanted is about how many rows will be read. */
void
copy_scan_ready(ReadyScan *ready, int32 queue_key, int32 project_key, const Spans *spans, int wanted)
{
	ready->open = ready->counting = false;
	ready->queue_key = queue_key;
	ready->project_key = project_key;
	ready->left = *spans;
	ready->first_place = spans->at[0].from.place;
	ready->glance =
		wanted < GLANCE_JOBS && ready->first_place != POSITION_BEGINNING.place ? wanted + GLANCE_JOBS : 0;
}

/* Begins a scan for copy_pass_ready(). */
void
copy_count_ready(ReadyScan *ready, int32 queue_key, int32 project_key, const Spans *spans)
{
	copy_scan_ready(ready, queue_key, project_key, spans, PG_INT32_MAX);
	ready->counting = true;
}

bool
copy_next_ready(ReadyScan *ready, Copy *copy)
{
	while (ready->open || ready->left.count > 0)
	{
		if (!ready->open)
			copy_open_span(ready);
		if (scan_next(&ready->scan, copy) && !position_precedes(ready->until, copy_position(copy)))
		{
			copy_learn_stride(ready->first_place, copy->place);
			ready->first_place = POSITION_BEGINNING.place;
			return true;
		}
		copy_end_ready(ready);
	}
	return false;
}

/*
 * As copy_next_ready(), for counting.  A scan's keys may let in all the rows at the
 * last place of its span, so rows must be read if the next span begins there.
 */
bool
copy_pass_ready(ReadyScan *ready)
{
	Copy copy;

	if (ready->open && (ready->left.count == 0 || ready->left.at[0].from.place > ready->until.place))
	{
		if (scan_pass(&ready->scan))
			return true;
		copy_end_ready(ready);
	}
	return copy_next_ready(ready, &copy);
}

void
copy_end_ready(ReadyScan *ready)
{
	if (ready->open)
		scan_end(&ready->scan);
	ready->open = false;
}

void
copy_scan_scheduled(ScheduledScan *scheduled, int32 queue_key, Position from)
{
	ScanKeyData keys[] = {scan_key_int4(1, BTEqualStrategyNumber, queue_key),
						  copy_key_from(scheduled->members, 2, F_TIMESTAMPTZ_CMP, from)};

	scan_begin(&scheduled->scan, &tables[COPY_SCHEDULED], BY_DUE_TIME, keys, lengthof(keys));
}
