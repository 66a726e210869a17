/*
 * grant.c
 *     Lends a node the jobs that it is its turn to have.
 *
 * A grant joins two answers.  The job source says which job is next, and the visit
 * to the queue's board says where the node stands in the line.
 *
 * The node is locked only once the policy has allowed it a job, and its slots are
 * counted again under that lock.  It leaves the line only once the job is claimed,
 * or another node could see the job as free and owed to nobody.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/leasing/grant.h"
#include "engine/nodes.h"
#include "shared/roster.h"
#include "shared/waiter.h"
#include "store/store.h"

/* The jobs that the node could still take in this grant. */
int
grant_wanted(const Grant *grant, const TurnAsker *asker)
{
	return Min(grant->max_jobs - list_length(grant->lending.leased), asker->free_slots);
}

static TurnAsker
grant_asker(const Grant *grant)
{
	TurnAsker asker = nodes_asker(grant->lending.node, grant->now);

	if (grant->lending.leaf != NULL)
		leaf_describe(grant->lending.leaf, &asker);
	return asker;
}

/* A leaf checks the labels of its own nodes. */
static Obstacle
grant_obstacle(const Grant *grant, const Queue *queue)
{
	Obstacle obstacle = obstacle_before_asking(grant->lending.node, queue, grant->now);

	return obstacle == OBSTACLE_NOT_ELIGIBLE && grant->lending.leaf != NULL ? OBSTACLE_NONE : obstacle;
}

/* May the node have the job on offer?  Unless it is over its share, which the visit says afterwards. */
TurnDecision
grant_decide(Visit *visit, JobSource *source, const TurnAsker *asker, TimestampTz ready_since,
			 TimestampTz now)
{
	double		 since = clock_seconds(ready_since);
	TurnDecision decision;

	do
	{
		int64 owed;

		if (visit->stale)
			visit_join_again(visit, asker, ready_since, now);
		owed = turn_owed(visit->policy, &visit->turn, since, clock_seconds(now));
		decision = turn_decide(visit->policy, &visit->turn, source_count(source, owed + 1), since,
							   clock_seconds(now));
		visit->stale = decision.verdict == TURN_OUT_OF_DATE;
	} while (visit->stale);
	return decision;
}

static GrantReason
grant_reason(const Visit *visit, TurnVerdict verdict)
{
	static const GrantReason reasons[] = {
		[TURN_FIRST_IN_LINE] = GRANT_FIRST_IN_LINE,
		[TURN_ENOUGH_FOR_ALL] = GRANT_ENOUGH_FOR_ALL,
		[TURN_HELD_TOO_LONG] = GRANT_HELD_TOO_LONG,
		[TURN_FIRST_COME] = GRANT_FIRST_COME,
	};

	return visit->tracked || verdict == TURN_FIRST_COME ? reasons[verdict] : GRANT_UNTRACKED;
}

/* Returns false if the node's row has changed, so that the decision must be taken again. */
static bool
grant_lock_node(Grant *grant)
{
	NodeRow		   *node = grant->lending.node;
	ItemPointerData decided_on = node->tid;

	if (grant->node_locked)
		return true;

	/* Whoever has the node may keep it for long, and other waiters must not stand behind that. */
	if (node_lock(node, LockWaitSkip))
		store_refresh();
	else
	{
		waiter_stand_aside();
		nodes_lock(node);
		ItemPointerSetInvalid(&decided_on);
	}
	grant->node_locked = true;
	grant->now = GetCurrentTimestamp();
	return ItemPointerIsValid(&decided_on) && ItemPointerEquals(&decided_on, &node->tid);
}

/* Job by job, until the request is met or something stands in its way.  Keeps the asker up to date. */
static Obstacle
grant_jobs(Grant *grant, Asking *asking, const Queue *queue, Visit *visit, JobSource *source,
		   TurnAsker *asker)
{
	for (; grant_wanted(grant, asker) > 0; *asker = grant_asker(grant))
	{
		Offer		*offer = source_next(source);
		TurnDecision decision;
		Obstacle	 obstacle;

		CHECK_FOR_INTERRUPTS();
		if (offer == NULL)
			return source->barred ? OBSTACLE_BARRED : OBSTACLE_NO_JOBS;

		decision = grant_decide(visit, source, asker, offer->copy.ready_at, grant->now);
		if (visit->over_share)
			return OBSTACLE_OVER_SHARE;
		if (!turn_is_granted(decision))
		{
			visit->withheld_as = decision.verdict;
			visit->withheld_since = offer->copy.ready_at;
			asking->retry_at = Min(asking->retry_at, clock_micros(decision.retry_at));
			return OBSTACLE_NOT_YOUR_TURN;
		}

		if (!grant_lock_node(grant))
		{
			visit->stale = true;
			if ((obstacle = grant_obstacle(grant, queue)) != OBSTACLE_NONE)
				return obstacle;
		}
		else if (source_take(source, grant->now))
		{
			visit_note_grant(visit, asker, offer->job.cost);
			lend_job(&grant->lending, queue, offer,
					 (Grounds){asker, &visit->turn, grant_reason(visit, decision.verdict),
							   decision.was_held_for_busy},
					 grant->now);
		}
	}
	return OBSTACLE_NONE;
}

static VisitEnd
grant_visit_end(Obstacle obstacle)
{
	if (obstacle >= OBSTACLE_OVER_SHARE)
		return VISIT_BARRED;
	if (obstacle == OBSTACLE_NOT_YOUR_TURN)
		return VISIT_WITHHELD;
	return obstacle == OBSTACLE_NO_JOBS ? VISIT_NO_JOBS : VISIT_SERVED;
}

/* The visit has begun, and there may be jobs. */
static Obstacle
grant_from_source(Grant *grant, Asking *asking, const Queue *queue, Visit *visit, TurnAsker *asker)
{
	Taker taker = {grant->lending.node, queue, visit->seat.board, grant->now, .leaf = grant->lending.leaf};
	JobSource source;
	Obstacle  obstacle;

	source_open(&source, taker, &visit->jobs, grant_wanted(grant, asker));
	asking->retry_at = source.next_due;
	obstacle = grant_jobs(grant, asking, queue, visit, &source, asker);
	source_close(&source);
	visit_end(visit, grant_visit_end(obstacle), asker, grant->now);
	return obstacle;
}

/* Returns false if the node was refused on a turn that has changed since. */
static bool
grant_visit(Grant *grant, Asking *asking, const Queue *queue)
{
	const NodeRow *node = grant->lending.node;
	TurnAsker	   asker = grant_asker(grant);
	Visit visit = {nodes_seat(node, queue, grant->now), queue->queue_key, &queue->policy, node->account};

	asking->seat = visit.seat;
	asking->retry_at = asking->backup_at = CLOCK_NEVER;
	asking->obstacle = grant_obstacle(grant, queue);
	grant->has_other_seats |= visit.seat.has_others;

	if (asking->obstacle != OBSTACLE_NONE)
		visit_turn_away(&visit, asking->obstacle == OBSTACLE_AT_LIMIT ? &asker : NULL, grant->now);
	else
	{
		visit_begin(&visit, &asker, asking->heard ? 0 : grant_wanted(grant, &asker), grant->now);
		asking->heard = true;
		asking->retry_at = backlog_first_due(&visit.jobs);
		asking->obstacle =
			visit.idle ? OBSTACLE_NO_JOBS : grant_from_source(grant, asking, queue, &visit, &asker);
	}
	asking->changes = visit.changes;
	return asking->obstacle != OBSTACLE_NOT_YOUR_TURN || !visit.overtaken;
}

/*
 * Adds to the jobs that are lent, and says in `asking` why there were no more.
 *
 * The turn is read before the jobs are counted.  A node that was served in between still
 * seems to be owed a job, though its job has gone, so that refusal gets a second look.  If
 * that node has yet to report its grant, the refusal stands, and the report wakes a waiter.
 */
void
grant_from_queue(Grant *grant, Asking *asking, const Queue *queue)
{
	if (!grant_visit(grant, asking, queue))
		grant_visit(grant, asking, queue);

	if (queue->policy.backup_after > 0 && grant_is_idle(asking->obstacle))
	{
		IdleQueue *idle = palloc(sizeof(IdleQueue));

		*idle = (IdleQueue){asking, queue};
		grant->idle_queues = lappend(grant->idle_queues, idle);
	}
}

void
grant_finish(Grant *grant)
{
	const NodeRow *node = grant->lending.node;

	lend_finish(&grant->lending);

	if (grant->lending.leased != NIL && grant->has_other_seats &&
		nodes_asker(node, grant->now).free_slots <= 0)
		roster_set_busy(node->node_id, node->node_key);
}
