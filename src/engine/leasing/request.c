/*
 * request.c
 *     A node asks for work, and perhaps waits for it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "engine/leasing/grant.h"
#include "engine/nodes.h"
#include "engine/queues.h"
#include "engine/leasing/request.h"
#include "settings.h"
#include "shared/backlog.h"
#include "shared/waiter.h"
#include "store/store.h"

/* How often a waiter looks for itself at a queue that has no board to wake it. */
#define BOARDLESS_POLL (USECS_PER_SEC / 10)

/* Asks each queue once, in the order of preference, until the request is met. */
static Grant
request_try_queues(const Request *request, Asking *askings)
{
	Grant grant = {{nodes_fetch(request->node_id)}, request->max_jobs, GetCurrentTimestamp()};

	for (int i = 0; i < list_length(request->queues) && list_length(grant.lending.leased) < request->max_jobs;
		 i++)
		grant_from_queue(&grant, &askings[i]);
	grant_finish(&grant);
	return grant;
}

/* An older snapshot would see no new job, and a transaction that has written may hold locks. */
static bool
request_may_wait(void)
{
	return !IsolationUsesXactSnapshot() && !TransactionIdIsValid(GetTopTransactionIdIfAny());
}

/* A node that holds leases must be back in time to extend them. */
static TimestampTz
request_wait_until(const Request *request, const Grant *grant)
{
	TimestampTz until = grant->now + Min(request->wait, clock_from_ms(settings.max_wait));
	List	   *leases = grant->lending.node->in_flight > 0
							 ? lease_list_of_node(grant->lending.node->node_key, grant->lending.node->in_flight)
							 : NIL;
	ListCell   *cell;

	foreach(cell, leases)
	{
		TimestampTz deadline = ((const Lease *) lfirst(cell))->deadline;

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
request_line_up(const Request *request, const Asking *askings, const Grant *grant)
{
	const NodeRow *node = grant->lending.node;
	TimestampTz	   now = grant->now;
	TimestampTz	   wake_at = CLOCK_NEVER;

	if (node->quarantined_until > now)
		wake_at = node->quarantined_until;

	for (int i = 0; i < list_length(request->queues); i++)
	{
		const Asking *asking = &askings[i];

		if (waiter_rank(i, &asking->seat, request_rank(asking->obstacle), asking->changes, now))
			wake_at = Min(wake_at, Min(asking->retry_at, now + BACKLOG_SURVEY_EVERY));
		if (node->cool_until > now && queues_policy(asking->queue)->strategy == STRATEGY_BALANCED)
			wake_at = Min(wake_at, node->cool_until);
		if (asking->seat.board == 0)
			wake_at = Min(wake_at, now + BOARDLESS_POLL);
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
request_wait(const Request *request, Asking *askings)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched wait", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	TimestampTz	  until = 0;
	TimestampTz	  wake_at;
	TurnAsker	  asker;
	Grant		  grant;

	waiter_begin(nodes_fetch(request->node_id)->node_key);
	store_refresh();
	for (;;)
	{
		uint64 queue_changes_seen = queue_changes();

		grant = request_try_queues(request, askings);
		if (grant.lending.leased != NIL || !request_may_wait())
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
	Asking *askings = palloc0(list_length(request->queues) * sizeof(Asking));

	for (int i = 0; i < list_length(request->queues); i++)
	{
		askings[i].queue = list_nth(request->queues, i);

		/* A misspelt queue is an error even if an earlier one meets the request. */
		if (i > 0)
			queues_fetch(askings[i].queue);
	}

	if (request->wait > 0 && request_may_wait())
		return request_wait(request, askings);
	return request_try_queues(request, askings).lending.leased;
}
