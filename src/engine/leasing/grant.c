/*
 * grant.c
 *     Lends a node the jobs that it is its turn to have.
 *
 * The node is locked only once the policy has allowed it a job, and its slots
 * are counted again under that lock.  It leaves the line only once the job is
 * claimed, or another node could see the job as free and owed to nobody.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/copies.h"
#include "engine/leasing/grant.h"
#include "engine/nodes.h"
#include "engine/leasing/offer.h"
#include "engine/queues.h"
#include "policy/reputation.h"
#include "settings.h"
#include "shared/seat.h"
#include "shared/waiter.h"
#include "store/secret.h"
#include "store/store.h"

/* Scheduled jobs that one request makes ready.  The sweeper does the rest. */
#define PROMOTE_BATCH 256

/* The policy's word on one job. */
typedef struct Decision
{
	TurnAsker	asker;
	Turn		turn;
	GrantReason reason;
	Copy		copy;
	Job		   *job;
} Decision;

/* The jobs that the node could still take in this grant. */
int
grant_wanted(const Grant *grant, const TurnAsker *asker)
{
	return Min(grant->max_jobs - list_length(grant->leased), asker->free_slots);
}

static void
grant_promote_due(BacklogHint *hint, const Queue *queue, int wanted, TimestampTz now)
{
	Promotion promotion;

	store_refresh();
	promotion = copies_promote(queue->queue_key, Max(wanted, PROMOTE_BATCH), now);
	if (promotion.count == 0)
		backlog_learn_due(hint, promotion.next_due);

	hint->next_due = promotion.next_due;
	hint->start = backlog_earlier(hint->start, promotion.lowest);
	if (hint->estimate != BACKLOG_UNKNOWN)
		hint->estimate += promotion.count;
}

static GrantReason
grant_reason(const Standing *standing)
{
	if (settings.strategy == STRATEGY_FIRST_COME)
		return GRANT_FIRST_COME;
	if (!standing->tracked)
		return GRANT_UNTRACKED;
	return standing->turn.ahead == 0 ? GRANT_FIRST_IN_LINE : GRANT_ENOUGH_FOR_ALL;
}

/* May the node have the offer's next job? */
static Obstacle
grant_decide(const Grant *grant, Asking *asking, Offer *offer, Decision *decision)
{
	const Candidate *candidate = offer_next(offer);
	const SeatRef	*seat = &asking->seat;
	Standing		 standing;
	TimestampTz		 next_change;

	if (candidate == NULL)
		return offer->passed > 0 ? OBSTACLE_BARRED : OBSTACLE_NO_JOBS;
	decision->copy = candidate->copy;
	decision->job = candidate->job;

	if (offer->taken == 0)
		board_tidy(seat->board, decision->copy.ready_at, grant->now);
	standing = seat_join(seat, &decision->asker, grant->now);
	if (standing.over_share)
		return OBSTACLE_OVER_SHARE;

	decision->turn = standing.turn;
	decision->reason = grant_reason(&standing);
	if (offer_count(offer, standing.turn.owed + 1) > standing.turn.owed)
		return OBSTACLE_NONE;

	decision->reason = GRANT_HELD_TOO_LONG;
	if (seat_hold_is_over(seat, &standing.turn, decision->copy.ready_at, grant->now))
		return OBSTACLE_NONE;

	seat_withhold(seat, decision->copy.ready_at, grant->now);
	next_change = seat_next_change(seat, decision->copy.ready_at, grant->now);
	asking->retry_at = Min(asking->retry_at, next_change);
	return OBSTACLE_NOT_YOUR_TURN;
}

/* Returns false if the node's row has changed, so that the decision must be taken again. */
static bool
grant_lock_node(Grant *grant)
{
	ItemPointerData decided_on = grant->node->tid;

	if (grant->node_locked)
		return true;

	/* Whoever has the node may keep it for long, and other waiters must not stand behind that. */
	if (node_lock(grant->node, LockWaitSkip))
		store_refresh();
	else
	{
		waiter_stand_aside();
		nodes_lock(grant->node);
		ItemPointerSetInvalid(&decided_on);
	}
	grant->node_locked = true;
	grant->now = GetCurrentTimestamp();
	return ItemPointerIsValid(&decided_on) && ItemPointerEquals(&decided_on, &grant->node->tid);
}

/* Raises a single copy to a quorum of two, by chance. */
static void
grant_spot_check(const Grant *grant, const Queue *queue, Job *job)
{
	if (secret_chance() >= reputation_check_chance(grant->node->reputation, queue->policy.spot_check) ||
		!job_lock(job, LockWaitSkip))
		return;
	job->quorum = 2;
	job->spot_checked = true;
	copies_add(job, queue->queue_key, 1, grant->now, grant->now);
}

static Lease
grant_make_lease(const Grant *grant, const Queue *queue, const Decision *decision)
{
	const NodeRow  *node = grant->node;
	const Job	   *job = decision->job;
	const TurnWork *work = &decision->asker.work;
	Duration		duration =
		   job->lease_duration ? job->lease_duration : clock_micros(queue->policy.lease_duration);

	return (Lease){
		.job_id = job->job_id,
		.node_key = node->node_key,
		.node_id = node->node_id,
		.account = node->account,
		.queue = job->queue,
		.stream = job->stream,
		.cost = job->cost,
		.attempt = job->attempts + 1,
		.assigned_at = grant->now,
		.strategy = (Strategy) settings.strategy,
		.reason = decision->reason,
		.weight = decision->asker.weight,
		.reputation = node->reputation,
		.recent_jobs_count =
			turn_decay(settings_policy(), work->jobs, work->assigned_at, clock_seconds(grant->now)),
		.standing = decision->turn.standing,
		.place_in_line = (int32) decision->turn.ahead + 1,
		.in_cooldown = decision->turn.in_cooldown,
		.waited = Max(grant->now - decision->copy.ready_at, 0),
		.deadline = grant->now + Min(duration, clock_from_ms(settings.max_runtime)),
		.renewed_at = grant->now,
		.lease_duration = duration,
		.in_quorum = job->quorum > 1,
	};
}

static void
grant_log(const Lease *lease)
{
	ereport(LOG, (errmsg("fairsched: job %lld of queue \"%s\" leased to node \"%s\"",
						 (long long) lease->job_id, lease->queue, lease->node_id),
				  errdetail("attempt=%d strategy=%s reason=%s weight=%g reputation=%g recent_jobs_count=%g "
							"standing=%g place_in_line=%d in_cooldown=%s waited=%.3fs",
							lease->attempt, settings_strategy_names[lease->strategy],
							lease_reason_names[lease->reason], lease->weight, lease->reputation,
							lease->recent_jobs_count, lease->standing, lease->place_in_line,
							lease->in_cooldown ? "true" : "false", clock_seconds(lease->waited)),
				  errhidestmt(true), errhidecontext(true)));
}

static void
grant_write_leases(Grant *grant)
{
	lease_insert_all(grant->unwritten);
	grant->unwritten = NIL;
}

/* The job has been claimed. */
static void
grant_lend(Grant *grant, const Asking *asking, const Queue *queue, const Decision *decision)
{
	LeasedJob *leased = palloc(sizeof(LeasedJob));
	Job		  *job = decision->job;
	TurnWork   work = decision->asker.work;

	seat_grant(&asking->seat, &decision->asker, job->cost, grant->now);
	if (job->quorum == 1 && queue->policy.spot_check > 0)
		grant_spot_check(grant, queue, job);

	*leased = (LeasedJob){grant_make_lease(grant, queue, decision), job};
	lease_identify(&leased->lease);
	grant->leased = lappend(grant->leased, leased);
	grant->unwritten = lappend(grant->unwritten, &leased->lease);
	if (settings.log_assignments)
		grant_log(&leased->lease);

	turn_work_add(settings_policy(), &work, job->cost, clock_seconds(grant->now));
	nodes_set_work(grant->node, &work);
	grant->node->in_flight++;

	/* Written at once, since the job's other copy may be the next on offer. */
	if (job->quorum > 1)
	{
		job_update(job);
		grant_write_leases(grant);
		store_refresh();
	}
}

/* Applies the turn rule job by job, until the request is met or something stands in its way. */
static Obstacle
grant_from_offer(Grant *grant, Asking *asking, const Queue *queue, Offer *offer)
{
	for (;;)
	{
		Decision decision = {nodes_asker(grant->node, grant->now)};
		Obstacle obstacle;

		CHECK_FOR_INTERRUPTS();
		if (grant_wanted(grant, &decision.asker) <= 0)
			return OBSTACLE_NONE;
		if ((obstacle = grant_decide(grant, asking, offer, &decision)) != OBSTACLE_NONE)
			return obstacle;

		if (!grant_lock_node(grant))
		{
			if ((obstacle = obstacle_before_asking(grant->node, queue, grant->now)) != OBSTACLE_NONE)
				return obstacle;
		}
		else if (offer_take(offer))
			grant_lend(grant, asking, queue, &decision);
	}
}

static Obstacle
grant_look(Grant *grant, Asking *asking, const Queue *queue, const BacklogHint *hint, int wanted)
{
	Offer	 offer = {grant->node, &asking->seat, hint, grant->now, wanted};
	Obstacle obstacle;

	offer_open(&offer);
	obstacle = grant_from_offer(grant, asking, queue, &offer);
	offer_close(&offer, true);
	return obstacle;
}

static Obstacle
grant_ask(Grant *grant, Asking *asking, const Queue *queue, BacklogHint *hint)
{
	TurnAsker asker = nodes_asker(grant->node, grant->now);
	int		  wanted = grant_wanted(grant, &asker);
	Obstacle  obstacle = OBSTACLE_NO_JOBS;

	if (!asking->heard)
		seat_ask(&asking->seat, &asker, wanted, grant->now);
	asking->heard = true;

	if (hint->next_due <= grant->now)
		grant_promote_due(hint, queue, wanted, grant->now);
	if (hint->next_due > grant->now)
		asking->retry_at = hint->next_due;

	if (backlog_precedes(hint->start, BACKLOG_END))
		obstacle = grant_look(grant, asking, queue, hint, wanted);
	if (obstacle == OBSTACLE_NO_JOBS)
	{
		asker = grant->node_locked ? nodes_asker(grant->node, grant->now) : asker;
		seat_enter(&asking->seat, &asker, grant->now);
	}
	return obstacle;
}

/* Adds to the grant's leased, and says in `asking` why there were no more. */
void
grant_from_queue(Grant *grant, Asking *asking)
{
	const NodeRow *node = grant->node;
	const Queue	  *queue = queues_fetch(asking->queue);
	BoardId		   board = board_open(queue->queue_key, queue->queue);
	BacklogHint	   hint;

	asking->seat = roster_hear(node->node_id, node->node_key, node->tid, board, grant->now);
	asking->retry_at = CLOCK_NEVER;
	asking->obstacle = obstacle_before_asking(node, queue, grant->now);
	grant->has_other_seats |= asking->seat.has_others;

	hint = backlog_recall(board, queue->queue_key, asking->obstacle == OBSTACLE_NONE, grant->now);
	asking->changes = hint.changes;
	if (asking->obstacle == OBSTACLE_NONE)
		asking->obstacle = grant_ask(grant, asking, queue, &hint);

	if (asking->obstacle == OBSTACLE_AT_LIMIT)
		seat_touch(&asking->seat, nodes_asker(node, grant->now).weight, grant->now);
	if (asking->obstacle >= OBSTACLE_OVER_SHARE)
		seat_step_out(&asking->seat);
	seat_done();
}

void
grant_finish(Grant *grant)
{
	NodeRow *node = grant->node;

	if (grant->leased == NIL)
		return;
	grant_write_leases(grant);
	node_update(node);

	/* Jobs are not held for busy nodes. */
	if (grant->has_other_seats && nodes_asker(node, grant->now).free_slots <= 0)
		roster_step_out(node->node_id, node->node_key);
}
