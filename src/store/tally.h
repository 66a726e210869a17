/*
 * tally.h
 *     Leases that one node ended alike, counted together.
 */
#ifndef FAIRSCHED_TALLY_H
#define FAIRSCHED_TALLY_H

#include "clock.h"

typedef struct Mix Mix;

/* They share their hour, strategy, queue and account.  All zeros is none. */
typedef struct Tally
{
	int32		jobs;
	double		held_seconds;  /* in all */
	int64		assignment_id; /* of the first */
	TimestampTz assigned_at;   /* likewise */
	double		cost;		   /* of each; the mean if there are arrays */
	bool		round_robin;
	const char *queue;
	const char *account;
	const char *project; /* of the first; NULL for the default */

	/* Arrays that divide the totals among projects, once projects or costs differ.  Only for completions. */
	Datum mixed_projects;
	Datum mixed_jobs;
	Datum mixed_seconds;
	Datum mixed_costs;
	Mix	 *mix; /* is newer than the arrays, until tally_pack() */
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
	COLUMN_AS(row, tally.mixed_seconds, FLOAT8_ARRAY, prefix "mixed_seconds", false), \
	COLUMN_AS(row, tally.mixed_costs, NUMERIC_ARRAY, prefix "mixed_costs", false)
/* clang-format on */

extern bool tally_is_of_project(const Tally *tally, const char *project);
extern bool tally_is_like(const Tally *tally, const char *project, double cost);
extern bool tally_add(Tally *tally, const char *project, double cost, double seconds);
extern void tally_pack(Tally *tally);
extern void tally_detach(Tally *tally);

#endif
