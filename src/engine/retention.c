/*
 * retention.c
 *     Which old rows the sweeper tries to delete next.
 *
 * An old row may have to stay: it is locked, its lease ended only lately, or a
 * user's foreign key references it.  There may be millions of those, so no pass
 * tries them all.  The first look only moves forward, and tries each row once
 * as it grows old.  The second look goes round and round what is left, one
 * small batch now and then, and hurries only while it finds rows to delete.
 */
#include "postgres.h"

#include "engine/retention.h"
#include "settings.h"
#include "store/retained.h"
#include "store/usage.h"

/* Each row that has to stay costs a subtransaction, and reclaiming waits for the batch. */
#define FIRST_LOOK_BATCH  1000
#define SECOND_LOOK_BATCH 200

#define SECOND_LOOK_EVERY (10 * USECS_PER_SEC)

static bool
retention_look_first(Retained kind, RetentionMarks *marks, TimestampTz cutoff)
{
	Walk walk = {marks->first_look, cutoff, FIRST_LOOK_BATCH};

	/* The setting has grown, or the clock has gone back. */
	if (walk.after.key >= cutoff)
		walk.after = (IndexPosition){0};

	retained_forget(kind, &walk);
	marks->first_look = walk.after;
	return walk.more;
}

static bool
retention_look_again(Retained kind, RetentionMarks *marks, TimestampTz cutoff)
{
	Walk  walk = {marks->second_look, cutoff, SECOND_LOOK_BATCH};
	int64 forgotten;

	if (clock_is_within(marks->second_look_at, Min(clock_from_ms(settings.retention), SECOND_LOOK_EVERY)))
		return false;

	forgotten = retained_forget(kind, &walk);
	marks->second_look = walk.more ? walk.after : (IndexPosition){0};
	if (forgotten > 0 && walk.more)
		return true;
	marks->second_look_at = GetCurrentTimestamp();
	return false;
}

/* Does one batch, and returns true if there is more to do now. */
bool
retention_forget(Retained kind, SweepMarks *marks, TimestampTz cutoff)
{
	if (cutoff == DT_NOBEGIN || !usage_try_lock())
		return false;
	return retention_look_first(kind, &marks->retention[kind], cutoff) ||
		   retention_look_again(kind, &marks->retention[kind], cutoff);
}

/* Has the next pass take its second look, however recent the last was. */
void
retention_hurry(SweepMarks *marks)
{
	for (int kind = 0; kind < RETAINED_KINDS; kind++)
		marks->retention[kind].second_look_at = 0;
}
