/*
 * retained.c
 *     Finds old leases, jobs and events, and calls the SQL that deletes them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/retained.h"
#include "store/statement.h"

typedef struct RetainedTable
{
	const char *table;
	const char *index; /* by age */
	GapIndex	gaps;
	Statement	forget;
} RetainedTable;

static RetainedTable tables[RETAINED_KINDS] = {
	[RETAINED_LEASES] = {"ended_leases",
						 "ended_leases_assigned_at",
						 GAPS_ENDED_LEASES,
						 {"SELECT fairsched.forget_leases($1, $2)"}},
	[RETAINED_JOBS] = {"job_results",
					   "job_results_unsuccessful",
					   GAPS_RESULTS,
					   {"SELECT fairsched.forget_unless_needed('unsuccessful jobs', $1, $2)"}},
	[RETAINED_EVENTS] = {"events",
						 "events_pkey",
						 GAPS_EVENTS,
						 {"SELECT fairsched.forget_unless_needed('events', $1, $2)"}},
};

/* Deletes what may go of the walk's next batch, and returns the number of rows.  Needs usage_try_lock(). */
int64
retained_forget(Retained kind, Walk *walk)
{
	RetainedTable *table = &tables[kind];
	Argument arguments[] = {{walk_addresses(walk, table->table, table->index, table->gaps), TIDARRAYOID},
							{TimestampTzGetDatum(walk->before), TIMESTAMPTZOID}};

	return arguments[0].value ? statement_run(&table->forget, arguments, lengthof(arguments)) : 0;
}
