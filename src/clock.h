/*
 * clock.h
 *     PostgreSQL counts microseconds and the policy seconds, from one epoch.
 */
#ifndef FAIRSCHED_CLOCK_H
#define FAIRSCHED_CLOCK_H

#include <math.h>

#include "utils/timestamp.h"

/* Microseconds. */
typedef int64 Duration;

#define CLOCK_NEVER PG_INT64_MAX

static inline double
clock_seconds(int64 micros)
{
	return (double) micros / USECS_PER_SEC;
}

static inline int64
clock_micros(double seconds)
{
	return seconds >= clock_seconds(CLOCK_NEVER) ? CLOCK_NEVER : (int64) rint(seconds * USECS_PER_SEC);
}

/* Settings are in milliseconds. */
static inline Duration
clock_from_ms(double milliseconds)
{
	return (Duration) (milliseconds * 1000);
}

/* Has less than this passed since then?  Not if the clock has gone back, so no step prolongs a wait. */
static inline bool
clock_is_within(TimestampTz since, Duration duration)
{
	TimestampTz now = GetCurrentTimestamp();

	return now >= since && now - since < duration;
}

static inline Datum
clock_interval(Duration duration)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = duration;
	return IntervalPGetDatum(interval);
}

/* In floating point, so that no interval overflows. */
static inline double
clock_interval_seconds(const Interval *interval)
{
	return clock_seconds(interval->time) +
		   ((double) interval->month * DAYS_PER_MONTH + interval->day) * SECS_PER_DAY;
}

#endif
