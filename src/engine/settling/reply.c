/*
 * reply.c
 *     What nodes say about the leases that they hold.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "engine/nodes.h"
#include "engine/rights.h"
#include "engine/settling/race.h"
#include "engine/settling/reply.h"
#include "engine/settling/settle.h"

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

/* The open leases of the sought jobs, and perhaps others, in the order of jobs. */
static List *
reply_find_leases(const Sought *sought, int count)
{
	Lease *only = count == 1 ? lease_recall(&sought->reply->lease_id) : NULL;
	int64 *job_ids;

	if (only != NULL)
		return list_make1(only);

	job_ids = palloc(count * sizeof(int64));
	for (int i = 0; i < count; i++)
		job_ids[i] = sought[i].job_id;
	return lease_list_of_jobs(job_ids, count);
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

/* Sending an accepted result again is a success. */
static void
reply_answer_from_log(Reply *reply, const List *log, Outcome outcome)
{
	ListCell *cell;

	reply->accepted = false;
	reply->reason = "unknown";
	foreach(cell, log)
	{
		const Lease *lease = lfirst(cell);
		NodeRow		 node;

		if (!lease_has_id(lease, &reply->lease_id))
			continue;
		if (nodes_find(lease->node_id, lease->node_key, &node))
			rights_require(node.owner, "node", node.node_id);
		reply->busy = false;
		reply->accepted = lease->answered && outcome == OUTCOME_COMPLETED;
		reply->reason = lease->answered ? "duplicate" : lease_outcome_names[lease->outcome];
	}
}

/* Answers for the leases that this call did not end.  A job's log may be long, so only one is held at a time. */
static void
reply_answer_the_rest(const Sought *sought, int count, Outcome outcome)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched replies", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Sought *previous = NULL;
	List		 *log = NIL;

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (sought[i].reply->accepted)
			continue;
		if (previous == NULL || previous->job_id != sought[i].job_id)
		{
			MemoryContextReset(context);
			log = lease_log_of_job(sought[i].job_id);
		}
		reply_answer_from_log(sought[i].reply, log, outcome);
		previous = &sought[i];
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* leaf_key is the node that a leaf speaks for, or 0. */
static void
reply_end(int32 leaf_key, Reply *replies, int count, Outcome outcome)
{
	Sought	  *sought = palloc(count * sizeof(Sought));
	Settlement settlement = {0};
	List	  *leases;
	List	  *named = NIL;
	int		   position = 0;
	int		   ended;

	for (int i = 0; i < count; i++)
		sought[i] = (Sought){lease_job_of(&replies[i].lease_id), &replies[i]};
	qsort(sought, count, sizeof(Sought), reply_compare);

	leases = reply_find_leases(sought, count);
	for (int i = 0; i < count; i++)
	{
		Lease *lease = reply_take_lease(leases, &position, &sought[i]);

		if (lease == NULL || (leaf_key != 0 && lease->node_key != leaf_key))
			continue;
		sought[i].ending =
			settle_add(&settlement, lease, outcome, sought[i].reply->result, sought[i].reply->error);
		sought[i].ending->permanent = sought[i].reply->permanent;
		sought[i].ending->worked = sought[i].reply->worked;
		named = lappend(named, lease);
	}

	/* A lease may be in the middle of being cancelled.  To wait for that with the node locked would stop its other work. */
	if (leaf_key == 0)
		lease_await_writers(named);
	settle_lock(&settlement, leaf_key == 0 ? SETTLE_FOR_NODES : SETTLE_FOR_LEAF);
	ended = settle_run(&settlement);

	for (int i = 0; i < count; i++)
	{
		sought[i].reply->accepted = sought[i].ending != NULL && sought[i].ending->done;
		sought[i].reply->busy = sought[i].ending != NULL && !sought[i].ending->done;
		sought[i].reply->reason = "accepted";
		if (sought[i].reply->accepted && sought[i].ending->in_race)
			race_decide_at_commit(sought[i].job_id);
	}
	if (ended < count)
		reply_answer_the_rest(sought, count, outcome);
}

/* Completes, fails or releases leases, and fills in the answer to each reply. */
void
reply_end_leases(Reply *replies, int count, Outcome outcome)
{
	reply_end(0, replies, count, outcome);
}

/* Likewise, but only for the leases of one node, and it waits for none of them. */
void
reply_end_for_leaf(int32 node_key, Reply *replies, int count, Outcome outcome)
{
	Assert(node_key != 0);
	reply_end(node_key, replies, count, outcome);
}
