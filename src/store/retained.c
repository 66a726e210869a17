/*
 * retained.c
 *     Finds old leases, jobs and events, and calls the SQL that deletes them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "utils/syscache.h"

#include "store/catalog.h"
#include "store/retained.h"
#include "store/statement.h"
#include "store/store.h"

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

/* On any table that the SQL deletes from. */
static bool
retained_may_have_triggers(void)
{
	static const char *const names[] = {"job_records",		"job_results",	"job_keys", "expiring_jobs",
										"disputed_answers", "ended_leases", "events"};
	bool					 found = false;

	for (int i = 0; !found && i < (int) lengthof(names); i++)
	{
		HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(catalog_relation(names[i])));

		if (!HeapTupleIsValid(tuple))
			catalog_report_damage(names[i]);
		found = ((Form_pg_class) GETSTRUCT(tuple))->relhastriggers;
		ReleaseSysCache(tuple);
	}
	return found;
}

/* Deletes what may go of the walk's next batch, and returns the number of rows.  Needs usage_try_lock(). */
int64
retained_forget(Retained kind, Walk *walk)
{
	RetainedTable *table = &tables[kind];
	Argument arguments[] = {{walk_addresses(walk, table->table, table->index, table->gaps), TIDARRAYOID},
							{TimestampTzGetDatum(walk->before), TIMESTAMPTZOID}};

	if (!arguments[0].value)
		return 0;

	/*
	 * A deferred key would otherwise object at the commit, to the whole batch.  This
	 * is not left to the SQL, where the caller's own triggers would fire as the owner.
	 */
	if (retained_may_have_triggers())
		store_fire_deferred();
	return statement_run(&table->forget, arguments, lengthof(arguments));
}
