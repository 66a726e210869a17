/*
 * explain.c
 *     What a request for work would get, and why.
 */
#include "postgres.h"

#include "engine/leasing/backup.h"
#include "engine/leasing/explain.h"
#include "engine/leasing/grant.h"
#include "engine/leasing/rotation.h"
#include "engine/nodes.h"
#include "engine/queues.h"
#include "engine/rights.h"
#include "settings.h"
#include "shared/board.h"
#include "shared/roster.h"
#include "store/account.h"
#include "store/answer.h"

/* Idle nodes are advised to ask this often, or less if together they would ask over 10,000 times a second. */
#define POLL_GAP		  USECS_PER_SEC
#define POLL_GAP_PER_NODE 100

typedef struct Inquiry
{
	const NodeRow *node;
	const Queue	  *queue;
	TimestampTz	   now;
	TurnAsker	   asker;
	Visit		   visit;
	int64		   owed;
	TimestampTz	   retry_at;
	const char	  *detail;
} Inquiry;

/* The steps of grant_jobs(), for one job that is not taken. */
static Obstacle
explain_offer(Inquiry *inquiry, JobSource *source)
{
	const Offer *offer = source_next(source);
	TimestampTz	 ready_since = offer != NULL ? offer->copy.ready_at : inquiry->now;
	TurnDecision decision = grant_decide(&inquiry->visit, source, &inquiry->asker, ready_since, inquiry->now);

	inquiry->owed = decision.owed;

	if (offer == NULL && source->due == 0 && source->gate.state != GATE_OPEN)
	{
		inquiry->detail = source->gate.detail;
		return source->gate.obstacle;
	}

	if (offer == NULL && source->due == 0 && source->bar == BAR_EXPIRED)
		return OBSTACLE_NO_JOBS;

	/* A node must not learn that a job is being checked while it can still choose its answer. */
	if (offer == NULL && source->due == 0)
		return source->bar > BAR_HOLDS_A_COPY || (source->barred && rights_of_admin()) ? OBSTACLE_BARRED
																					   : OBSTACLE_NO_JOBS;
	if (inquiry->visit.over_share)
		return OBSTACLE_OVER_SHARE;
	if (turn_is_granted(decision))
		return OBSTACLE_NONE;
	if (decision.verdict == TURN_HELD_FOR_BUSY)
		inquiry->detail =
			"the ready jobs are held for busy nodes that are owed them, within the queue's patience";
	inquiry->retry_at = Min(inquiry->retry_at, clock_micros(decision.retry_at));
	return OBSTACLE_NOT_YOUR_TURN;
}

static const char *
explain_bar(const JobSource *source)
{
	Job job;
	int needed;
	int accounts;

	if (source->bar == BAR_FAILED_IT)
		return "the ready jobs are retries that another node should try first";
	if (source->bar == BAR_HOLDS_A_SUSPECT)
		return "the ready jobs have expired twice, and the node holds one such job already";
	if (source->bar == BAR_NONE || !job_find(source->barred_job, &job))
		return "the ready jobs are for other nodes";

	/* Disagreement can call for more accounts than the quorum. */
	needed = list_length(answer_list(job.job_id)) + list_length(lease_list_of_jobs(&job.job_id, 1)) + 1;
	needed = Max(needed, job.quorum);
	accounts = node_count_accounts(needed);
	if (accounts < needed)
		return psprintf("too few accounts for a quorum: job %lld needs %d, and the nodes have %d",
						(long long) job.job_id, needed, accounts);
	return "the ready jobs need answers from other accounts for their quorum";
}

/* A backup is never spot-checked, so where other jobs are, a node is not told which it would get. */
static Obstacle
explain_backup(Inquiry *inquiry, Obstacle otherwise)
{
	Taker taker = {inquiry->node, inquiry->queue, inquiry->visit.seat.board, inquiry->now, true};
	int64 job_id = backup_explain(&taker, &inquiry->visit.seat, &inquiry->retry_at);

	if (job_id == 0)
		return otherwise;
	inquiry->detail = inquiry->queue->policy.spot_check == 0 || rights_of_admin()
						  ? psprintf("it would be lent a backup of job %lld", (long long) job_id)
						  : NULL;
	return OBSTACLE_NONE;
}

static Obstacle
explain_jobs(Inquiry *inquiry)
{
	Visit	 *visit = &inquiry->visit;
	JobSource source;
	Obstacle  obstacle;

	visit_begin(visit, &inquiry->asker, 1, inquiry->now);
	source_open(&source, (Taker){inquiry->node, inquiry->queue, visit->seat.board, inquiry->now, true},
				&visit->jobs, 1);
	inquiry->retry_at = source.next_due;
	obstacle = explain_offer(inquiry, &source);
	source_close(&source);
	if (obstacle == OBSTACLE_BARRED && inquiry->detail == NULL)
		inquiry->detail = explain_bar(&source);
	if (inquiry->queue->policy.backup_after > 0 && obstacle != OBSTACLE_NONE &&
		obstacle != OBSTACLE_NOT_YOUR_TURN)
		obstacle = explain_backup(inquiry, obstacle);
	return obstacle;
}

static void
explain_unfit(Inquiry *inquiry, Health health)
{
	const NodeRow *node = inquiry->node;

	if (node->account_disabled)
	{
		const char *reason = account_read(node->account).disabled_reason;

		inquiry->detail =
			reason != NULL ? psprintf("its account is disabled: %s", reason) : "its account is disabled";
	}
	else if (health == HEALTH_DISABLED)
		inquiry->detail = node->disabled_reason;
	else if (health == HEALTH_QUARANTINED)
		inquiry->detail = psprintf("until %s", timestamptz_to_str(node->quarantined_until));
}

static Duration
explain_retry_after(const Inquiry *inquiry, Obstacle obstacle, Health health)
{
	Duration longest = Max(clock_micros(inquiry->queue->policy.max_hold) / 2, USECS_PER_SEC / 10);
	Duration for_the_line =
		board_line_sums(inquiry->visit.seat.board, inquiry->now).count * POLL_GAP_PER_NODE;
	Duration gap = Min(Max(POLL_GAP, for_the_line), longest);

	if (obstacle == OBSTACLE_NONE)
		return 0;
	if (health == HEALTH_QUARANTINED)
		return inquiry->node->quarantined_until - inquiry->now;
	if (obstacle == OBSTACLE_UNFIT || obstacle == OBSTACLE_PAUSED || obstacle == OBSTACLE_NOT_ELIGIBLE)
		return longest;
	return Min(gap, Max(inquiry->retry_at - inquiry->now, USECS_PER_SEC / 1000));
}

static Explanation
explain_queue(const NodeRow *node, const Queue *queue)
{
	static const char *const reasons[] = {
		[OBSTACLE_NONE] = "ready",
		[OBSTACLE_NO_JOBS] = "no_jobs",
		[OBSTACLE_NOT_YOUR_TURN] = "not_your_turn",
		[OBSTACLE_OVER_SHARE] = "over_share",
		[OBSTACLE_BARRED] = "not_eligible",
		[OBSTACLE_NOT_ELIGIBLE] = "not_eligible",
		[OBSTACLE_PAUSED] = "paused",
		[OBSTACLE_AT_LIMIT] = "at_limit",
		[OBSTACLE_UNFIT] = NULL,
	};
	Inquiry	 inquiry = {node, queue, GetCurrentTimestamp(), .retry_at = CLOCK_NEVER};
	Health	 health = nodes_health(node, inquiry.now);
	Obstacle obstacle = obstacle_before_asking(node, queue, inquiry.now);

	inquiry.visit = (Visit){roster_find_seat(node->node_id, node->node_key, board_find(queue->queue_key)),
							queue->queue_key, &queue->policy, node->account, .dry_run = true};
	inquiry.asker = nodes_asker(node, inquiry.now);
	if (obstacle == OBSTACLE_NONE)
		obstacle = explain_jobs(&inquiry);
	else if (obstacle == OBSTACLE_UNFIT)
		explain_unfit(&inquiry, health);
	else if (obstacle == OBSTACLE_NOT_ELIGIBLE)
		inquiry.detail = "the node's labels lack what the queue requires";
	else if (obstacle == OBSTACLE_AT_LIMIT && health == HEALTH_PROBATION)
		inquiry.detail = "a node on probation has one slot";

	return (Explanation){.obstacle = obstacle,
						 .would_lease = obstacle == OBSTACLE_NONE,
						 .reason = obstacle == OBSTACLE_UNFIT ? health_name(health) : reasons[obstacle],
						 .weight = inquiry.asker.weight,
						 .has_turn = obstacle < OBSTACLE_OVER_SHARE,
						 .standing = inquiry.visit.turn.standing,
						 .place_in_line = inquiry.visit.turn.ahead + 1,
						 .owed_ahead = inquiry.owed,
						 .retry_after = explain_retry_after(&inquiry, obstacle, health),
						 .detail = inquiry.detail};
}

/* Of several queues, the one nearest to lending says most, and an empty one least. */
static bool
explain_says_more(const Explanation *one, const Explanation *other)
{
	return one->obstacle != OBSTACLE_NO_JOBS &&
		   (other->obstacle == OBSTACLE_NO_JOBS || one->obstacle < other->obstacle);
}

static Explanation
explain_every_queue(const NodeRow *node)
{
	/* With no queue to ask, the answer is that of an empty one. */
	Queue		nowhere = {"", .queue_key = -1, .policy = *settings_policy()};
	List	   *queues = rotation_list(node, true, GetCurrentTimestamp());
	Explanation best = explain_queue(node, queues == NIL ? &nowhere : linitial(queues));
	Duration	retry_after = best.retry_after;
	int			chosen = 0;

	for (int i = 1; i < list_length(queues) && !best.would_lease; i++)
	{
		Explanation next = explain_queue(node, list_nth(queues, i));

		retry_after = Min(retry_after, next.retry_after);
		if (explain_says_more(&next, &best))
		{
			best = next;
			chosen = i;
		}
	}

	best.retry_after = retry_after;
	if (queues != NIL && best.obstacle != OBSTACLE_NO_JOBS && best.obstacle < OBSTACLE_AT_LIMIT)
		best.detail = psprintf("in queue \"%s\"%s%s", ((Queue *) list_nth(queues, chosen))->queue,
							   best.detail ? ": " : "", best.detail ? best.detail : "");
	return best;
}

/* The queue is NULL for a request that names none. */
Explanation
explain_request(const char *node_id, const char *queue_name)
{
	const NodeRow *node = nodes_fetch(node_id);

	return queue_name == NULL ? explain_every_queue(node) : explain_queue(node, queues_fetch(queue_name));
}
