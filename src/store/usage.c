/*
 * usage.c
 *     Feeds node_usage, and calls the SQL that folds and retires history.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lock.h"

#include "store/catalog.h"
#include "store/row.h"
#include "store/table.h"
#include "store/usage.h"

typedef struct UsageDelta
{
	ItemPointerData tid;
	int64			assignment_id;
	TimestampTz		assigned_at;
	double			cost;
	int32			jobs;
	int32			completed;
	int32			failed;
	int32			expired;
	Outcome			outcome;
	const char	   *queue;
	const char	   *node_id;
	const char	   *account;
} UsageDelta;

static const Column columns[] = {
	COLUMN(UsageDelta, assignment_id, INT8), COLUMN(UsageDelta, assigned_at, TIMESTAMP),
	COLUMN(UsageDelta, cost, FLOAT8),		 COLUMN(UsageDelta, jobs, INT4),
	COLUMN(UsageDelta, completed, INT4),	 COLUMN(UsageDelta, failed, INT4),
	COLUMN(UsageDelta, expired, INT4),		 COLUMN_OF(UsageDelta, outcome, lease_outcome_names),
	COLUMN(UsageDelta, queue, TEXT),		 COLUMN(UsageDelta, node_id, TEXT),
	COLUMN(UsageDelta, account, TEXT),
};

static Table usage_deltas = TABLE("usage_deltas", UsageDelta, columns, "usage_deltas_pkey");

static UsageDelta *
usage_new_delta(const Lease *lease, Outcome outcome)
{
	UsageDelta *delta = palloc(sizeof(UsageDelta));

	*delta = (UsageDelta){.assignment_id = lease->assignment_id,
						  .assigned_at = lease->assigned_at,
						  .cost = lease->cost,
						  .outcome = outcome,
						  .queue = lease->queue,
						  .node_id = lease->node_id,
						  .account = lease->account};
	return delta;
}

static void
usage_add(UsageDelta *delta, Outcome outcome, int leases)
{
	delta->completed += outcome == OUTCOME_COMPLETED ? leases : 0;
	delta->failed += outcome == OUTCOME_FAILED ? leases : 0;
	delta->expired += outcome == OUTCOME_EXPIRED ? leases : 0;
}

static bool
usage_covers(const UsageDelta *delta, const Lease *lease)
{
	return delta->outcome == lease->outcome && delta->cost == lease->cost &&
		   delta->assigned_at / USECS_PER_HOUR == lease->assigned_at / USECS_PER_HOUR &&
		   strcmp(delta->node_id, lease->node_id) == 0 && strcmp(delta->queue, lease->queue) == 0 &&
		   strcmp(delta->account, lease->account) == 0;
}

/* A run of like leases, which is what a batch usually is, takes one row. */
void
usage_count_ended(const List *leases)
{
	List	   *deltas = NIL;
	UsageDelta *delta = NULL;
	ListCell   *cell;

	foreach(cell, leases)
	{
		const Lease *lease = lfirst(cell);

		if (delta == NULL || !usage_covers(delta, lease))
		{
			delta = usage_new_delta(lease, lease->outcome);
			deltas = lappend(deltas, delta);
		}
		delta->jobs++;
		usage_add(delta, lease->outcome, 1);
	}
	row_insert_all(&usage_deltas, deltas);
}

void
usage_count_revised(const Lease *lease, Outcome outcome)
{
	UsageDelta *delta = usage_new_delta(lease, outcome);

	usage_add(delta, lease->outcome, -1);
	usage_add(delta, outcome, 1);
	row_insert(&usage_deltas, delta);
}

/* The functions below update the totals in no particular order, so one transaction may at a time. */
bool
usage_try_lock(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, catalog_relation(usage_deltas.name), 0, 0);
	return LockAcquire(&tag, ExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

int64
usage_fold(int batch_size)
{
	static Statement fold = {"SELECT fairsched.fold_usage($1)"};
	Argument		 argument = {Int32GetDatum(batch_size), INT4OID};

	return statement_run(&fold, &argument, 1);
}

int64
usage_retire(int batch_size, TimestampTz log_cutoff, TimestampTz usage_cutoff)
{
	static Statement retire = {"SELECT fairsched.apply_retention($1, $2, $3)"};
	Argument		 arguments[] = {{Int32GetDatum(batch_size), INT4OID},
									{TimestampTzGetDatum(log_cutoff), TIMESTAMPTZOID},
									{TimestampTzGetDatum(usage_cutoff), TIMESTAMPTZOID}};

	return statement_run(&retire, arguments, lengthof(arguments));
}

void
usage_save_presence(int first_seat, int seats)
{
	static Statement save = {"SELECT fairsched.save_presence($1, $2)"};
	Argument		 arguments[] = {{Int32GetDatum(first_seat), INT4OID}, {Int32GetDatum(seats), INT4OID}};

	statement_run(&save, arguments, lengthof(arguments));
}
