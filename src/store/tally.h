/*
 * tally.h
 *     Leases that one node ended alike, counted together.
 */
#ifndef FAIRSCHED_TALLY_H
#define FAIRSCHED_TALLY_H

#include "clock.h"

/* They share their hour, and the last four fields.  All zeros is none. */
typedef struct Tally
{
	int32		jobs;
	double		held_seconds;  /* in all */
	int64		assignment_id; /* of the first */
	TimestampTz assigned_at;   /* likewise */
	double		cost;
	bool		round_robin;
	const char *queue;
	const char *account;
} Tally;

#endif
