/*
 * gaps.c
 *     Stretches of an index in which every entry is dead.
 *
 * Under an old snapshot dead entries can be neither removed nor marked, and each
 * pass of the sweeper would read all their rows again.  It jumps over the gaps
 * instead.  Forgetting a gap is always safe, but no gap may hold a live row:
 *
 * - A scan takes a row for dead only once its deletion has committed, or its
 *   insertion has aborted.  So it does not matter when a transaction ends.
 * - Whoever adds an entry says so afterwards, which splits the gap that it is in.
 * - A scan may have passed that place already, so it adds no gap from there on.
 *
 * Among the deadlines, a lease that its node's timer looks after counts as dead too;
 * see renewal.c.
 *
 * A row that is written by hand may lie in a gap.  It is found when the old snapshot
 * and the leases before it have ended, since a scan jumps only from an entry that
 * cannot be marked.
 *
 * Each index has a spinlock.  Most entries are beyond the keys that any scan
 * has reached, and are added without it.
 */
#include "postgres.h"

#include "shared/gaps.h"
#include "shared/instance.h"
#include "shared/layout.h"

static GapList *
gaps_of(GapIndex index)
{
	InstanceId instance = instance_current();

	if (index == GAPS_NONE || !instance_exists(instance))
		return NULL;
	return &shared.instances[instance % MAX_INSTANCES].gaps[index];
}

static double
gaps_width(Gap gap)
{
	return (double) gap.high - (double) gap.low;
}

/* A full list keeps the widest. */
static void
gaps_keep(GapList *list, Gap gap)
{
	int narrowest = 0;

	if (list->count < MAX_GAPS)
	{
		list->gaps[list->count++] = gap;
		return;
	}
	for (int i = 1; i < MAX_GAPS; i++)
	{
		if (gaps_width(list->gaps[i]) < gaps_width(list->gaps[narrowest]))
			narrowest = i;
	}
	if (gaps_width(gap) > gaps_width(list->gaps[narrowest]))
		list->gaps[narrowest] = gap;
}

/* The position of a gap that has a key in common with this range, or -1. */
static int
gaps_overlapping(const GapList *list, Gap range)
{
	for (int i = 0; i < list->count; i++)
	{
		if (list->gaps[i].low <= range.high && range.low <= list->gaps[i].high)
			return i;
	}
	return -1;
}

static bool
gaps_take_overlapping(GapList *list, Gap range, Gap *taken)
{
	int position = gaps_overlapping(list, range);

	if (position < 0)
		return false;
	*taken = list->gaps[position];
	list->gaps[position] = list->gaps[--list->count];
	return true;
}

/*
 * Call once the entry is in the index.  If a scan has missed it, the lock on the
 * index's page has ordered that scan's store of the reach before this load.
 */
void
gaps_note_entry(GapIndex index, int64 key)
{
	GapList *list = gaps_of(index);
	Gap		 gap;

	if (list == NULL || key > (int64) pg_atomic_read_u64(&list->reach))
		return;

	SpinLockAcquire(&list->lock);
	list->lowest_added = Min(list->lowest_added, key);
	if (gaps_take_overlapping(list, (Gap){key, key}, &gap))
	{
		if (gap.low < key)
			gaps_keep(list, (Gap){gap.low, key - 1});
		if (key < gap.high)
			gaps_keep(list, (Gap){key + 1, gap.high});
	}
	SpinLockRelease(&list->lock);
}

/* Call before scanning keys below this one.  It ends the index's previous survey. */
GapSurvey
gaps_begin_survey(GapIndex index, int64 before)
{
	GapList	 *list = gaps_of(index);
	GapSurvey survey = {index};
	int64	  reach = before;

	if (list == NULL)
		return survey;

	SpinLockAcquire(&list->lock);
	for (int i = 0; i < list->count; i++)
		reach = Max(reach, list->gaps[i].high);
	pg_atomic_write_u64(&list->reach, (uint64) reach);
	list->lowest_added = PG_INT64_MAX;
	survey.number = ++list->survey;
	SpinLockRelease(&list->lock);
	return survey;
}

/* Returns false if the key is in no known gap. */
bool
gaps_find(GapIndex index, int64 key, Gap *gap)
{
	GapList *list = gaps_of(index);
	int		 position;

	if (list == NULL)
		return false;

	SpinLockAcquire(&list->lock);
	position = gaps_overlapping(list, (Gap){key, key});
	if (position >= 0)
		*gap = list->gaps[position];
	SpinLockRelease(&list->lock);
	return position >= 0;
}

/* The survey has found only dead entries and known gaps here. */
void
gaps_add(GapSurvey survey, Gap gap)
{
	GapList *list = gaps_of(survey.index);
	Gap		 known;

	if (list == NULL || gap.low > gap.high)
		return;

	SpinLockAcquire(&list->lock);
	if (list->survey == survey.number && gap.low < list->lowest_added)
	{
		gap.high = Min(gap.high, list->lowest_added - 1);
		while (gaps_take_overlapping(list, gap, &known))
			gap = (Gap){Min(gap.low, known.low), Max(gap.high, known.high)};
		gaps_keep(list, gap);
	}
	SpinLockRelease(&list->lock);
}
