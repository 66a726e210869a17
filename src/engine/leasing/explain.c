/*
 * explain.c
 *     What a request for work would get, and why.
 */
#include "postgres.h"

#include "engine/leasing/explain.h"
#include "engine/nodes.h"
#include "engine/leasing/obstacle.h"
#include "engine/leasing/offer.h"
#include "engine/queues.h"
#include "engine/rights.h"
#include "settings.h"
#include "shared/seat.h"
#include "store/answer.h"

/* Idle nodes are advised to ask this often, or less if together they would ask over 10,000 times a second. */
#define POLL_GAP		  USECS_PER_SEC
#define POLL_GAP_PER_NODE 100

/* Jobs that are due but still scheduled are counted up to this many. */
#define COUNT_DUE_AT_MOST 256

typedef struct Inquiry
{
	const NodeRow *node;
	const Queue	  *queue;
	TimestampTz	   now;
	SeatRef		   seat;
	TurnAsker	   asker;
	Standing	   standing;
	TimestampTz	   retry_at;
	const char	  *detail;
} Inquiry;

/* A real request would first make these ready. */
static int
explain_count_due(Inquiry *inquiry)
{
	int		due = 0;
	RowScan scan;
	Copy	copy;

	copy_scan_scheduled(&scan, inquiry->queue->queue_key);
	while (due < COUNT_DUE_AT_MOST && scan_next(&scan, &copy))
	{
		if (copy.ready_at > inquiry->now)
		{
			inquiry->retry_at = copy.ready_at;
			break;
		}
		due++;
	}
	scan_end(&scan);
	return due;
}

static Obstacle
explain_offer(Inquiry *inquiry, Offer *offer, int due)
{
	const Candidate *candidate = offer_next(offer);
	TimestampTz		 ready_at = candidate != NULL ? candidate->copy.ready_at : CLOCK_NEVER;
	const Turn		*turn = &inquiry->standing.turn;
	TimestampTz		 next_change;

	board_tidy(inquiry->seat.board, ready_at, inquiry->now);
	inquiry->standing = seat_peek(&inquiry->seat, &inquiry->asker, inquiry->now);

	/* A node must not learn that a job is being checked while it can still choose its answer. */
	if (candidate == NULL && due == 0)
		return offer->bar > BAR_HOLDS_A_COPY || (offer->passed > 0 && rights_of_admin()) ? OBSTACLE_BARRED
																						 : OBSTACLE_NO_JOBS;
	if (inquiry->standing.over_share)
		return OBSTACLE_OVER_SHARE;
	if (offer_count(offer, turn->owed + 1) + due > turn->owed ||
		seat_hold_is_over(&inquiry->seat, turn, ready_at, inquiry->now))
		return OBSTACLE_NONE;

	next_change = seat_next_change(&inquiry->seat, ready_at, inquiry->now);
	inquiry->retry_at = Min(inquiry->retry_at, next_change);
	return OBSTACLE_NOT_YOUR_TURN;
}

static const char *
explain_bar(const Offer *offer)
{
	const Job *job = offer->barred_job;
	int		   needed;
	int		   accounts;

	if (offer->bar == BAR_FAILED_IT)
		return "the ready jobs are retries that another node should try first";
	if (offer->bar == BAR_NONE)
		return "the ready jobs are for other nodes";

	/* Disagreement can call for more accounts than the quorum. */
	needed = list_length(answer_list(job->job_id)) + list_length(lease_list_of_jobs(&job->job_id, 1)) + 1;
	needed = Max(needed, job->quorum);
	accounts = node_count_accounts(needed);
	if (accounts < needed)
		return psprintf("too few accounts for a quorum: job %lld needs %d, and the nodes have %d",
						(long long) job->job_id, needed, accounts);
	return "the ready jobs need answers from other accounts for their quorum";
}

static Obstacle
explain_jobs(Inquiry *inquiry)
{
	int			due = explain_count_due(inquiry);
	BacklogHint hint = backlog_recall(inquiry->seat.board, inquiry->queue->queue_key, false, inquiry->now);
	Offer		offer = {inquiry->node, &inquiry->seat, &hint, inquiry->now, 1};
	Obstacle	obstacle;

	offer_open(&offer);
	obstacle = explain_offer(inquiry, &offer, due);
	offer_close(&offer, false);
	if (obstacle == OBSTACLE_BARRED)
		inquiry->detail = explain_bar(&offer);
	return obstacle;
}

static void
explain_unfit(Inquiry *inquiry, Health health)
{
	const NodeRow *node = inquiry->node;

	if (health == HEALTH_DISABLED)
		inquiry->detail = node->disabled_reason;
	else if (health == HEALTH_QUARANTINED)
		inquiry->detail = psprintf("until %s", timestamptz_to_str(node->quarantined_until));
}

static Duration
explain_retry_after(const Inquiry *inquiry, Obstacle obstacle, Health health)
{
	Duration longest = Max(clock_from_ms(settings.max_hold) / 2, USECS_PER_SEC / 10);
	Duration for_the_line = board_line_length(inquiry->seat.board) * POLL_GAP_PER_NODE;
	Duration gap = Min(Max(POLL_GAP, for_the_line), longest);

	if (obstacle == OBSTACLE_NONE)
		return 0;
	if (health == HEALTH_QUARANTINED)
		return inquiry->node->quarantined_until - inquiry->now;
	if (obstacle == OBSTACLE_UNFIT || obstacle == OBSTACLE_PAUSED || obstacle == OBSTACLE_NOT_ELIGIBLE)
		return longest;
	return Min(gap, Max(inquiry->retry_at - inquiry->now, USECS_PER_SEC / 1000));
}

Explanation
explain_request(const char *node_id, const char *queue_name)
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
	const NodeRow *node = nodes_fetch(node_id);
	const Queue	  *queue = queues_fetch(queue_name);
	Inquiry		   inquiry = {node, queue, GetCurrentTimestamp(), .retry_at = CLOCK_NEVER};
	Health		   health = nodes_health(node, inquiry.now);
	Obstacle	   obstacle = obstacle_before_asking(node, queue, inquiry.now);

	inquiry.seat = roster_find_seat(node_id, node->node_key, board_find(queue->queue_key));
	inquiry.asker = nodes_asker(node, inquiry.now);
	if (obstacle == OBSTACLE_NONE)
		obstacle = explain_jobs(&inquiry);
	else if (obstacle == OBSTACLE_UNFIT)
		explain_unfit(&inquiry, health);
	else if (obstacle == OBSTACLE_NOT_ELIGIBLE)
		inquiry.detail = "the node's labels lack what the queue requires";
	else if (obstacle == OBSTACLE_AT_LIMIT && health == HEALTH_PROBATION)
		inquiry.detail = "a node on probation has one slot";

	return (Explanation){.would_lease = obstacle == OBSTACLE_NONE,
						 .reason = obstacle == OBSTACLE_UNFIT ? health_name(health) : reasons[obstacle],
						 .weight = inquiry.asker.weight,
						 .has_turn = obstacle < OBSTACLE_OVER_SHARE,
						 .turn = inquiry.standing.turn,
						 .retry_after = explain_retry_after(&inquiry, obstacle, health),
						 .detail = inquiry.detail};
}
