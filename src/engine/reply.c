/*
 * reply.c
 *     What nodes say about the leases that they hold.
 */
#include "postgres.h"

#include "engine/holder.h"
#include "engine/reply.h"
#include "engine/rights.h"
#include "engine/settle.h"

typedef struct Sought
{
	int64	job_id;
	Reply  *reply;
	Ending *ending; /* NULL if its lease is not open, or an earlier reply names it */
} Sought;

static int
reply_compare(const void *a, const void *b)
{
	const Sought *first = a;
	const Sought *second = b;

	if (first->job_id != second->job_id)
		return first->job_id < second->job_id ? -1 : 1;
	return (first->reply > second->reply) - (first->reply < second->reply);
}

/* Takes the lease out of a list that is in the order of jobs, looking from *position on. */
static Lease *
reply_take_lease(List *leases, int *position, const Sought *sought)
{
	for (int i = *position; i < list_length(leases); i++)
	{
		Lease *lease = list_nth(leases, i);

		if (lease == NULL || lease->job_id < sought->job_id)
			*position += i == *position;
		else if (lease->job_id > sought->job_id)
			break;
		else if (lease_has_id(lease, &sought->reply->lease_id))
		{
			lfirst(list_nth_cell(leases, i)) = NULL;
			return lease;
		}
	}
	return NULL;
}

/* For a lease that this call did not end.  Sending an accepted result again is a success. */
static void
reply_consult_log(const Sought *sought, Outcome outcome)
{
	List   *log = lease_log_of_job(sought->job_id);
	int		position = 0;
	Lease  *lease = reply_take_lease(log, &position, sought);
	Reply  *reply = sought->reply;
	NodeRow node;

	if (lease != NULL && holder_find(lease->node_id, lease->node_key, &node))
		rights_require(node.owner, "node", node.node_id);

	reply->accepted = lease != NULL && lease->answered && outcome == OUTCOME_COMPLETED;
	reply->reason = lease == NULL	  ? "unknown"
					: lease->answered ? "duplicate"
									  : lease_outcome_names[lease->outcome];
}

/* Completes, fails or releases leases, and fills in the answer to each reply. */
void
reply_end_leases(Reply *replies, int count, Outcome outcome)
{
	Sought	  *sought = palloc(count * sizeof(Sought));
	int64	  *job_ids = palloc(count * sizeof(int64));
	Settlement settlement = {0};
	List	  *leases;
	int		   position = 0;

	for (int i = 0; i < count; i++)
		sought[i] = (Sought){lease_job_of(&replies[i].lease_id), &replies[i]};
	qsort(sought, count, sizeof(Sought), reply_compare);
	for (int i = 0; i < count; i++)
		job_ids[i] = sought[i].job_id;

	leases = lease_list_of_jobs(job_ids, count);
	for (int i = 0; i < count; i++)
	{
		Lease *lease = reply_take_lease(leases, &position, &sought[i]);

		if (lease != NULL)
			sought[i].ending =
				settle_add(&settlement, lease, outcome, sought[i].reply->result, sought[i].reply->error);
	}
	settle_lock(&settlement, SETTLE_FOR_NODES);
	settle_run(&settlement);

	for (int i = 0; i < count; i++)
	{
		sought[i].reply->accepted = true;
		sought[i].reply->reason = "accepted";
		if (sought[i].ending == NULL || !sought[i].ending->done)
			reply_consult_log(&sought[i], outcome);
	}
}
