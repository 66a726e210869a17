/*
 * tally.h
 *     Leases that one node ended alike, counted together.
 */
#ifndef FAIRSCHED_TALLY_H
#define FAIRSCHED_TALLY_H

#include "clock.h"

/* They share their hour, cost, strategy, queue and account.  All zeros is none. */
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
	const char *project; /* of the first; NULL for the default */

	/* Arrays that divide jobs and held_seconds among projects, once there are several.  Only for completions. */
	Datum mixed_projects;
	Datum mixed_jobs;
	Datum mixed_seconds;
} Tally;

/* For the column list of a row that has a field "tally"; see table.h. */
/* clang-format off */
#define TALLY_COLUMNS(row, prefix, may_be_none) \
	COLUMN_AS(row, tally.jobs, INT4, prefix "jobs", false), \
	COLUMN_AS(row, tally.held_seconds, FLOAT8, prefix "held_seconds", false), \
	COLUMN_AS(row, tally.assignment_id, INT8, prefix "assignment_id", may_be_none), \
	COLUMN_AS(row, tally.assigned_at, TIMESTAMP, prefix "assigned_at", false), \
	COLUMN_AS(row, tally.cost, FLOAT8, prefix "cost", may_be_none), \
	COLUMN_AS(row, tally.round_robin, BOOL, prefix "round_robin", false), \
	COLUMN_AS(row, tally.queue, TEXT, prefix "queue", false), \
	COLUMN_AS(row, tally.account, TEXT, prefix "account", false), \
	COLUMN_AS(row, tally.project, TEXT, prefix "project", false), \
	COLUMN_AS(row, tally.mixed_projects, TEXT_ARRAY, prefix "mixed_projects", false), \
	COLUMN_AS(row, tally.mixed_jobs, INT4_ARRAY, prefix "mixed_jobs", false), \
	COLUMN_AS(row, tally.mixed_seconds, FLOAT8_ARRAY, prefix "mixed_seconds", false)
/* clang-format on */

extern bool tally_is_of_project(const Tally *tally, const char *project);
extern bool tally_add(Tally *tally, const char *project, double seconds);
extern void tally_detach(Tally *tally);

#endif
