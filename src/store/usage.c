/*
 * usage.c
 *     Feeds node_usage and project_usage, and calls the SQL that folds and retires history.
 *
 * A lease is counted by the transaction that ends it.  That updates the node's
 * row in any case, so a completion is added to a tally there.  The tally becomes
 * a row of usage_deltas when a completion of another hour or queue comes, or retention needs it.
 * Other endings, and the answers to a quorum, go straight to usage_deltas.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "storage/procarray.h"

#include "policy/weight.h"
#include "settings.h"
#include "store/catalog.h"
#include "store/keylock.h"
#include "store/row.h"
#include "store/statement.h"
#include "store/table.h"
#include "store/usage.h"

typedef struct UsageDelta
{
	ItemPointerData tid;
	Tally			tally;
	int32			completed;
	int32			failed;
	int32			expired;
	Outcome			outcome;
	double			weight;
	const char	   *node_id;
} UsageDelta;

static const Column columns[] = {
	TALLY_COLUMNS(UsageDelta, "", false),
	COLUMN(UsageDelta, completed, INT4),
	COLUMN(UsageDelta, failed, INT4),
	COLUMN(UsageDelta, expired, INT4),
	COLUMN_OF(UsageDelta, outcome, lease_outcome_names),
	COLUMN(UsageDelta, weight, FLOAT8),
	COLUMN(UsageDelta, node_id, TEXT),
};

static Table usage_deltas = TABLE("usage_deltas", UsageDelta, columns, "usage_deltas_pkey");

/* An empty tally for leases like this one. */
static Tally
usage_begin_tally(const Lease *lease)
{
	return (Tally){.assignment_id = lease->assignment_id,
				   .assigned_at = lease->assigned_at,
				   .cost = lease->cost,
				   .round_robin = lease->strategy == STRATEGY_WEIGHTED_ROUND_ROBIN,
				   .queue = lease->queue,
				   .account = lease->account,
				   .project = lease->project};
}

static int64
usage_hour(TimestampTz time)
{
	return time / USECS_PER_HOUR;
}

static bool
usage_tally_takes(const Tally *tally, const Lease *lease)
{
	Tally own = usage_begin_tally(lease);

	return tally->jobs > 0 && tally->round_robin == own.round_robin &&
		   usage_hour(tally->assigned_at) == usage_hour(own.assigned_at) &&
		   strcmp(tally->queue, own.queue) == 0 && strcmp(tally->account, own.account) == 0;
}

static bool
usage_add_to_tally(Tally *tally, const Lease *lease)
{
	return tally_add(tally, lease->project, lease->cost, clock_seconds(lease_time_spent(lease)));
}

static UsageDelta *
usage_new_delta(Tally tally, Outcome outcome, const char *node_id, double weight)
{
	UsageDelta *delta = palloc(sizeof(UsageDelta));

	*delta = (UsageDelta){.tally = tally, .outcome = outcome, .node_id = node_id, .weight = weight};
	return delta;
}

static void
usage_add_outcome(UsageDelta *delta, Outcome outcome, int leases)
{
	delta->completed += outcome == OUTCOME_COMPLETED ? leases : 0;
	delta->failed += outcome == OUTCOME_FAILED ? leases : 0;
	delta->expired += outcome == OUTCOME_EXPIRED ? leases : 0;
}

/* Empties the node's tally into the list.  The caller must store the node and the deltas. */
List *
usage_close_tally(List *deltas, NodeRow *node)
{
	UsageDelta *delta;

	if (node->tally.jobs == 0)
		return deltas;

	tally_detach(&node->tally);
	delta = usage_new_delta(node->tally, OUTCOME_COMPLETED, node->node_id,
							weight_of(settings_policy(), node->capacity, node->reputation));
	usage_add_outcome(delta, OUTCOME_COMPLETED, node->tally.jobs);
	node->tally = (Tally){0};
	return lappend(deltas, delta);
}

/* Did the hour of the node's tally end by then? */
bool
usage_tally_is_over(const NodeRow *node, TimestampTz time)
{
	return node->tally.jobs > 0 && usage_hour(node->tally.assigned_at) < usage_hour(time);
}

/* A run of like leases, which is what a batch usually is, takes one row. */
static List *
usage_count_other(List *deltas, const Lease *lease)
{
	UsageDelta *delta = deltas == NIL ? NULL : llast(deltas);

	if (delta == NULL || delta->outcome != lease->outcome || strcmp(delta->node_id, lease->node_id) != 0 ||
		!usage_tally_takes(&delta->tally, lease) ||
		!tally_is_like(&delta->tally, lease->project, lease->cost))
	{
		delta = usage_new_delta(usage_begin_tally(lease), lease->outcome, lease->node_id, lease->weight);
		deltas = lappend(deltas, delta);
	}
	usage_add_to_tally(&delta->tally, lease);
	usage_add_outcome(delta, lease->outcome, 1);
	return deltas;
}

/* Counts a lease that has ended.  The caller must store the node and the deltas. */
List *
usage_count_ended(List *deltas, NodeRow *node, const Lease *lease)
{
	if (lease->outcome != OUTCOME_COMPLETED)
		return usage_count_other(deltas, lease);

	if (!usage_tally_takes(&node->tally, lease) || !usage_add_to_tally(&node->tally, lease))
	{
		deltas = usage_close_tally(deltas, node);
		node->tally = usage_begin_tally(lease);
		usage_add_to_tally(&node->tally, lease);
	}
	return deltas;
}

void
usage_insert_all(const List *deltas)
{
	row_insert_all(&usage_deltas, deltas);
}

/* Gives an ended lease another outcome, in its node's usage and in the log. */
void
usage_revise_lease(Lease *lease, Outcome outcome, const char *error)
{
	UsageDelta *delta = usage_new_delta(usage_begin_tally(lease), outcome, lease->node_id, lease->weight);

	usage_add_outcome(delta, lease->outcome, -1);
	usage_add_outcome(delta, outcome, 1);
	row_insert(&usage_deltas, delta);
	lease_log_revise(lease, outcome, error);
}

/* The functions below update the totals in no particular order, so one transaction may at a time. */
bool
usage_try_lock(void)
{
	return keylock_try(KEYLOCK_USAGE, 0, ExclusiveLock);
}

/* What was deleted or updated by this transaction id, or a later one, is kept for some snapshot. */
TransactionId
usage_horizon(void)
{
	table_use(&usage_deltas);
	return GetOldestNonRemovableTransactionId(usage_deltas.relation);
}

/* Moves the walk's next batch of deltas into the totals. */
void
usage_fold(Walk *walk)
{
	static Statement fold = {"SELECT fairsched.fold_usage($1)"};
	Argument batch = {walk_addresses(walk, usage_deltas.name, "usage_deltas_pkey", GAPS_NONE), TIDARRAYOID};

	if (batch.value)
		statement_run(&fold, &batch, 1);
}

int64
usage_retire(int batch_size, TimestampTz log_cutoff, TimestampTz usage_cutoff)
{
	static Statement retire = {"SELECT fairsched.retire_usage($1, $2, $3)"};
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
