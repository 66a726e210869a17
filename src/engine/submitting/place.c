/*
 * place.c
 *     A job's position in its queue: the microsecond it was first due, less its head start.
 */
#include "postgres.h"

#include "common/int.h"

#include "engine/submitting/place.h"

/* Leaves room beyond every place for the ends of the order. */
#define MAX_PLACE (PG_INT64_MAX - 1)

int64
place_of(const Policy *policy, TimestampTz due_at, int32 priority)
{
	int64 head_start;
	int64 place;

	if (pg_mul_s64_overflow(clock_micros(policy->priority_step), priority, &head_start) ||
		pg_sub_s64_overflow(due_at, head_start, &place))
		return priority > 0 ? -MAX_PLACE : MAX_PLACE;
	return Min(place, MAX_PLACE);
}

/* When the job was first due.  A place at an end of the order does not tell, so its submission stands in. */
TimestampTz
place_origin(const Policy *policy, const Job *job)
{
	int64		head_start;
	TimestampTz due_at;

	if (job->place == MAX_PLACE || job->place == -MAX_PLACE ||
		pg_mul_s64_overflow(clock_micros(policy->priority_step), job->priority, &head_start) ||
		pg_add_s64_overflow(job->place, head_start, &due_at))
		return job->submitted_at;
	return Max(due_at, job->submitted_at);
}
