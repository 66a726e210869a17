/*
 * period.c
 *     How much of a record falls within a period.
 *
 * Whole hours count as they were added up.  In the odd minutes at either end,
 * jobs come from the log instead, and presence, which has no log, is prorated.
 * The totals of those hours still tell how long a node takes over a job.
 */
#include "postgres.h"

#include "engine/analytics/period.h"

/* As the SQL function part_within. */
static double
period_part_of(const Period *period, HistorySpan span)
{
	if (span.first_at >= period->since && span.last_at < period->until)
		return 1;
	if (span.first_at >= period->until || span.last_at <= period->since)
		return 0;
	return (double) (Min(span.last_at, period->until) - Max(span.first_at, period->since)) /
		   (double) (span.last_at - span.first_at);
}

/* The contested jobs are never prorated, so that they stay an upper bound. */
static void
period_prorate(const Period *period, const HistoryRecord *record, Activity *part)
{
	double present = period_part_of(period, record->present);
	double wanting = period_part_of(period, record->wanting);

	part->jobs = part->cost = part->round_robin = 0;
	part->present_seconds *= present;
	part->weight_seconds *= present;
	part->wanting_seconds *= wanting;
	part->missed_jobs *= wanting;
	part->first_at = clock_seconds(Max(record->present.first_at, period->since));
	part->last_at = clock_seconds(Min(record->present.last_at, period->until));
	part->heard = present > 0;
	if (!part->heard)
	{
		part->contested_jobs = 0;
		part->contested_known = false;
	}
}

/* Returns false if the record has no bearing on the period. */
bool
period_take(const Period *period, const HistoryRecord *record, Activity *part)
{
	TimestampTz start = record->period_start;

	*part = record->activity;
	switch (record->source)
	{
		case HISTORY_OPEN_LEASE:
			return period_part_of(period, record->present) > 0;
		case HISTORY_MEMORY:
			period_prorate(period, record, part);
			return part->heard;
		case HISTORY_UNFOLDED:
			if (start >= period->until)
				return false;
			break;
		case HISTORY_TOTALS:
			if (start > period->until)
				return false;
			break;
	}

	if (start >= period->whole_since && start < period->whole_until)
	{
		part->first_at = clock_seconds(record->present.first_at);
		part->last_at = clock_seconds(record->present.last_at);
		return true;
	}
	period_prorate(period, record, part);
	return start + USECS_PER_HOUR > period->since;
}
