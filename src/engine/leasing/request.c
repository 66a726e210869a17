/*
 * request.c
 *     A node asks for work, and perhaps waits for it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "engine/deadline.h"
#include "engine/leasing/backup.h"
#include "engine/leasing/grant.h"
#include "engine/leasing/rotation.h"
#include "engine/nodes.h"
#include "engine/queues.h"
#include "engine/leasing/request.h"
#include "settings.h"
#include "shared/backlog.h"
#include "shared/waiter.h"
#include "store/store.h"

/* How often a waiter looks for itself at a queue that cannot wake it. */
#define UNWOKEN_POLL (USECS_PER_SEC / 10)

/* What a request remembers of its queues from one look for work to the next. */
typedef struct Askings
{
	MemoryContext context;
	List		 *all;		  /* of Asking; the waiter knows each by its position */
	bool		  overflowed; /* a request for every queue found more than are kept */
} Askings;

static Asking *
request_add_asking(Askings *askings, const char *queue)
{
	MemoryContext caller = MemoryContextSwitchTo(askings->context);
	Asking		 *asking = palloc(sizeof(Asking));

	*asking = (Asking){pstrdup(queue)};
	askings->all = lappend(askings->all, asking);
	MemoryContextSwitchTo(caller);
	return asking;
}

/* Only the first few are kept, since a waiter has room for no more.  The rest are asked as if by polling. */
static Asking *
request_asking_at(Askings *askings, const Queue *queue)
{
	ListCell *cell;

	foreach(cell, askings->all)
	{
		if (strcmp(((Asking *) lfirst(cell))->queue, queue->queue) == 0)
			return lfirst(cell);
	}
	if (list_length(askings->all) < LIMIT_WAIT_QUEUES)
		return request_add_asking(askings, queue->queue);
	askings->overflowed = true;
	return palloc0(sizeof(Asking));
}

/* Divides the request among the queues, and goes round again while some have more. */
static void
request_ask_in_rotation(Grant *grant, Askings *askings)
{
	const NodeRow *node = grant->lending.node;
	List		  *queues = rotation_list(node, false, grant->now);
	TurnAsker	   asker = nodes_asker(node, grant->now);
	int			   max_jobs = Min(grant->max_jobs, Max(asker.free_slots, 1));
	ListCell	  *cell;

	/* A queue that the node no longer asks must not be woken for it. */
	foreach(cell, askings->all)
	{
		Asking *asking = lfirst(cell);

		asking->obstacle = OBSTACLE_UNFIT;
		asking->retry_at = CLOCK_NEVER;
	}
	if (queues == NIL)
		nodes_seat(node, NULL, grant->now);

	while (queues != NIL && list_length(grant->lending.leased) < max_jobs)
	{
		int	  each = Max((max_jobs - list_length(grant->lending.leased)) / list_length(queues), 1);
		List *with_more = NIL;

		foreach(cell, queues)
		{
			Asking *asking = request_asking_at(askings, lfirst(cell));
			int		before = list_length(grant->lending.leased);

			grant->max_jobs = Min(before + each, max_jobs);
			grant_from_queue(grant, asking, lfirst(cell));
			if (list_length(grant->lending.leased) > before)
				rotation_note_served(node, lfirst(cell));
			if (list_length(grant->lending.leased) == max_jobs)
				break;
			if (asking->obstacle == OBSTACLE_NONE)
				with_more = lappend(with_more, lfirst(cell));
		}
		queues = with_more;
	}
	grant->max_jobs = max_jobs;
}

/* One look for work: asks the queues, the preferred first, until the request is met. */
static Grant
request_try_queues(const Request *request, Askings *askings)
{
	Grant grant = {{nodes_fetch(request->node_id), request->leaf}, request->max_jobs, GetCurrentTimestamp()};

	if (request->queues == NIL)
		request_ask_in_rotation(&grant, askings);
	for (int i = 0; i < list_length(request->queues) && list_length(grant.lending.leased) < request->max_jobs;
		 i++)
		grant_from_queue(&grant, list_nth(askings->all, i), queues_fetch(list_nth(request->queues, i)));
	if (grant.idle_queues != NIL && request->leaf == NULL)
		backup_grant(&grant);
	grant_finish(&grant);
	return grant;
}

#define DEADLINES_LOOKED_AT 256

/* A node that holds leases must be back in time to extend them.  Of very many, the newest stand for all. */
static TimestampTz
request_wait_until(const Request *request, const Grant *grant)
{
	TimestampTz	   until = grant->now + Min(request->wait, clock_from_ms(settings.max_wait));
	const NodeRow *node = grant->lending.node;
	DeadlineFacts  facts;
	ListCell	  *cell;

	if (node->in_flight == 0)
		return until;

	facts = deadline_facts(node->node_id, node->node_key);
	foreach(cell, lease_list_of_node(node->node_key, Min(node->in_flight, DEADLINES_LOOKED_AT)))
	{
		TimestampTz deadline = deadline_given(lfirst(cell), facts);

		if (deadline > grant->now)
			until = Min(until, grant->now + (deadline - grant->now) / 2);
	}
	return until;
}

static WaiterRank
request_rank(Obstacle obstacle)
{
	if (obstacle < OBSTACLE_OVER_SHARE)
		return WAITER_IN_LINE;
	return obstacle < OBSTACLE_AT_LIMIT ? WAITER_PASSED_BY : WAITER_ABSENT;
}

/* Joins each queue's waiters, and returns when to look again if nobody wakes this backend first. */
static TimestampTz
request_line_up(const Request *request, const Askings *askings, const Grant *grant)
{
	const NodeRow *node = grant->lending.node;
	TimestampTz	   now = grant->now;
	TimestampTz	   wake_at = CLOCK_NEVER;

	if (node->quarantined_until > now)
		wake_at = node->quarantined_until;

	if (request->queues == NIL)
		wake_at = Min(wake_at, now + (askings->overflowed ? UNWOKEN_POLL : BACKLOG_SURVEY_EVERY));

	for (int i = 0; i < list_length(askings->all); i++)
	{
		const Asking *asking = list_nth(askings->all, i);
		bool first = waiter_rank(i, &asking->seat, request_rank(asking->obstacle), asking->changes, now);

		/* One that is passed by goes to the back at each look, so it keeps its own timers. */
		if (first || asking->obstacle == OBSTACLE_BARRED || asking->obstacle == OBSTACLE_OVER_SHARE)
			wake_at = Min(wake_at, Min(asking->retry_at, now + BACKLOG_SURVEY_EVERY));

		/* The first may be too slow for a backup, or be the straggler's own account. */
		if (grant_is_idle(asking->obstacle))
			wake_at = Min(wake_at, Max(asking->backup_at, first ? now : now + UNWOKEN_POLL));
		if (node->cool_until > now && queues_policy(asking->queue)->strategy == STRATEGY_BALANCED)
			wake_at = Min(wake_at, node->cool_until);
		if (asking->seat.board == 0)
			wake_at = Min(wake_at, now + UNWOKEN_POLL);
	}
	return wake_at;
}

/*
 * A queue that was changed after this backend read it may have stirred its
 * waiters before this one was among them.  It then looks again at once.
 */
static void
request_sleep(TimestampTz until, uint64 queue_changes_seen)
{
	store_release();
	AcceptInvalidationMessages();
	if (queue_changes() == queue_changes_seen)
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 TimestampDifferenceMilliseconds(GetCurrentTimestamp(), until), PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		AcceptInvalidationMessages();
	}
	CHECK_FOR_INTERRUPTS();
}

/* An error ends the wait too: see shared/transaction.c. */
static List *
request_wait(const Request *request, Askings *askings)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched wait", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	TimestampTz	  until = 0;
	TimestampTz	  wake_at;
	TurnAsker	  asker;
	Grant		  grant;

	waiter_begin(nodes_fetch(request->node_id)->node_key, request->queues == NIL);
	store_refresh();
	for (;;)
	{
		uint64 queue_changes_seen = queue_changes();

		grant = request_try_queues(request, askings);
		if (grant.lending.leased != NIL || !store_may_wait())
			break;
		if (until == 0)
			until = request_wait_until(request, &grant);
		if (grant.now >= until)
			break;

		wake_at = request_line_up(request, askings, &grant);
		request_sleep(Min(until, wake_at), queue_changes_seen);
		MemoryContextReset(context);
	}
	asker = nodes_asker(grant.lending.node, grant.now);
	waiter_end(Max(grant_wanted(&grant, &asker), 0));
	MemoryContextSwitchTo(caller);
	return grant.lending.leased;
}

/* Of LeasedJob. */
List *
request_lease(const Request *request)
{
	Askings askings = {CurrentMemoryContext};

	for (int i = 0; i < list_length(request->queues); i++)
	{
		request_add_asking(&askings, list_nth(request->queues, i));

		/* A misspelt queue is an error even if an earlier one meets the request. */
		if (i > 0)
			queues_fetch(list_nth(request->queues, i));
	}

	if (request->wait > 0 && store_may_wait())
		return request_wait(request, &askings);
	return request_try_queues(request, &askings).lending.leased;
}
