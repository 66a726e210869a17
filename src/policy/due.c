/*
 * due.c
 *     The work that each node was due, in one slice of time at one queue.
 *
 * Water-filling: a node is due its claim times a level, up to what it could
 * have taken, at the level where the dues add up to the work that was done.
 */
#include "policy/due.h"

#include <math.h>
#include <stdlib.h>

/* Work above or below these multiples of the due is a finding, unless chance explains it. */
#define OVERSERVED 1.25
#define NEGLECTED  0.5

/* The part of the weight whose share of the work is the concentration. */
#define BEST_SERVED 0.1

/* Lets a due of one job count as one, whatever the rounding. */
#define WHOLE_TURN 0.999

void
due_add(Activity *sum, const Activity *part)
{
	sum->jobs += part->jobs;
	sum->cost += part->cost;
	sum->round_robin += part->round_robin;
	sum->weight = part->weight > sum->weight ? part->weight : sum->weight;
	sum->timed_jobs += part->timed_jobs;
	sum->held_seconds += part->held_seconds;
	sum->present_seconds += part->present_seconds;
	sum->weight_seconds += part->weight_seconds;
	sum->wanting_seconds += part->wanting_seconds;
	sum->missed_jobs += part->missed_jobs;
	sum->contested_jobs += part->contested_jobs;
	sum->contested_known |= part->contested_known;
	if (!part->heard)
		return;
	sum->first_at = sum->heard ? fmin(sum->first_at, part->first_at) : part->first_at;
	sum->last_at = sum->heard ? fmax(sum->last_at, part->last_at) : part->last_at;
	sum->heard = true;
}

/* Takes all that one node did. */
void
due_add_node(DueSlice *slice, const Activity *node)
{
	due_add(&slice->total, node);
	slice->longest_stay = fmax(slice->longest_stay, node->present_seconds);
}

double
due_work(const Activity *activity, DueMeasure measure)
{
	return measure == DUE_BY_COUNT ? activity->jobs : activity->cost;
}

/* The node's mean weight, or the best guess at it.  The capacity is 0 if it is not known. */
double
due_weight(const Activity *node, double capacity)
{
	if (node->weight_seconds > 0 && node->present_seconds > 0)
		return node->weight_seconds / node->present_seconds;
	if (node->weight > 0)
		return node->weight;
	return capacity > 0 ? capacity : 1;
}

/* Each slot could have been filled once, and again at the pace of the node's own jobs. */
static double
due_room_in_jobs(const Activity *node, int32_t slots)
{
	if (slots == 0 || node->held_seconds == 0)
		return node->missed_jobs;
	return fmin(node->missed_jobs,
				slots * (1 + node->wanting_seconds * node->timed_jobs / node->held_seconds));
}

/* The slots are 0 if they are not known. */
DueClaim
due_claim(const DueSlice *slice, const Activity *node, double weight, int32_t slots, DueMeasure measure)
{
	const Activity *total = &slice->total;
	double			work = due_work(node, measure);
	DueClaim		claim = {.claim = node->weight_seconds, .work = work, .at_stake = work};

	/* Whoever was served counts as having stayed for a round, or one job would dwarf its due. */
	if (node->jobs > 0 && node->heard)
		claim.claim =
			fmax(claim.claim, fmin(total->weight_seconds / total->jobs, weight * slice->longest_stay));

	/* What nobody else was asking for is the node's own, and only the rest is shared out. */
	if (node->contested_known && node->contested_jobs < node->jobs)
		claim.at_stake *= node->contested_jobs / node->jobs;

	if (node->weight_seconds > 0 && total->jobs > 0)
		claim.room = due_room_in_jobs(node, slots) * due_work(total, measure) / total->jobs;
	return claim;
}

/* The level at which a node has all that it could take. */
static double
due_full_at(const DueClaim *claim)
{
	return claim->claim > 0 ? (claim->at_stake + claim->room) / claim->claim : -INFINITY;
}

static int
due_compare_last_full_first(const void *a, const void *b)
{
	double first = due_full_at(a);
	double second = due_full_at(b);

	return (first < second) - (first > second);
}

/*
 * Reorders the claims.
 *
 * Supposing that just the first k nodes are not full gives a level of (what
 * they could take - the room that all have to spare) / their claims.  A wrong k
 * gives too low a level, so the true one is the greatest.
 */
DueLevel
due_level(DueClaim *claims, size_t count)
{
	double room = 0;
	double could_take = 0;
	double claimed = 0;
	double work = 0;
	double level = 0;

	for (size_t i = 0; i < count; i++)
		room += claims[i].room;

	qsort(claims, count, sizeof(DueClaim), due_compare_last_full_first);
	for (size_t k = 0; k < count && claims[k].claim > 0; k++)
	{
		could_take += claims[k].at_stake + claims[k].room;
		claimed += claims[k].claim;
		work += claims[k].work;
		level = fmax(level, (could_take - room) / claimed);
	}
	return (DueLevel){.filled = level, .by_weight = claimed > 0 ? work / claimed : 0};
}

/* Nothing is known against a node whose presence was lost, so it is due what it did. */
double
due_at_level(const DueClaim *claim, DueLevel level)
{
	if (claim->claim <= 0)
		return claim->work;
	return claim->work - claim->at_stake + fmin(claim->at_stake + claim->room, level.filled * claim->claim);
}

double
due_by_weight(const DueClaim *claim, DueLevel level)
{
	return claim->claim > 0 ? level.by_weight * claim->claim : claim->work;
}

/*
 * Makes the sum of an account's nodes into one claimant.  They are taken to have
 * overlapped no more than they must, to fit between its first call and its last.
 */
void
due_pool(Activity *account, DueRule rule)
{
	double stay = account->present_seconds;
	double weight;

	if (account->last_at > account->first_at)
		stay = fmin(stay, account->last_at - account->first_at);
	account->present_seconds = stay;

	weight = pow(due_weight(account, 0), rule.power);
	account->weight = rule.max_weight > 0 ? fmin(weight, rule.max_weight) : weight;
	account->weight_seconds = account->weight * stay;
}

void
due_add_claim(DueClaim *sum, const DueClaim *member)
{
	sum->claim += member->claim;
	sum->work += member->work;
	sum->at_stake += member->at_stake;
	sum->room += member->room;
}

/*
 * A node's part of its account's due.  The line does not share among those
 * nodes, so an excess is divided by their work, and a shortfall by their room.
 */
double
due_of_member(const DueClaim *member, const DueClaim *members, double due)
{
	if (due > members->work && members->room > 0)
		return member->work + (due - members->work) * member->room / members->room;
	return members->work > 0 ? due * member->work / members->work : 0;
}

/* Work is counted as most of the queue's jobs were shared. */
DueMeasure
due_measure(const Activity *total)
{
	return 2 * total->round_robin > total->jobs ? DUE_BY_COUNT : DUE_BY_COST;
}

/* A turn is the work of a mean job. */
DueFindings
due_judge(double work, double due, double turn)
{
	/* Three standard deviations of a count of jobs, and one job more since they cannot be split. */
	double chance = 3 * sqrt(due * turn) + turn;

	return (DueFindings){.overserved = work > OVERSERVED * due + chance,
						 .neglected = work < NEGLECTED * due && work < due - chance,
						 .starved = work == 0 && due > WHOLE_TURN * turn};
}

/*
 * The work beyond a node's due by weight that luck does not explain.  Nodes do
 * not choose their jobs, so a job counts for a turn at most.
 *
 * One standard deviation is allowed, where due_judge allows three: nothing is
 * held against one node, and a lucky few add up to little.
 */
double
due_surplus(DuePortion portion, double jobs, double turn)
{
	double chance = sqrt(portion.due_by_weight * turn) + turn;

	return fmax(fmin(portion.work, jobs * turn) - portion.due_by_weight - chance, 0);
}

/* A node did twice what its weight earned it, or a majority that its weight did not earn. */
bool
due_is_favoured(double share, double due_by_weight, double surplus)
{
	return surplus > due_by_weight * (share > 0.5 ? OVERSERVED - 1 : 1);
}

static double
due_served(const DuePortion *portion)
{
	return portion->due_by_weight > 0 ? portion->work / portion->due_by_weight : 0;
}

static int
due_compare_best_served_first(const void *a, const void *b)
{
	double first = due_served(a);
	double second = due_served(b);

	return (first < second) - (first > second);
}

/*
 * The work of the best-served nodes that make up a tenth of the weight.  The
 * last of them counts in part, so that a heavy node is no group by itself.
 * Reorders the portions.
 */
double
due_best_served(DuePortion *portions, size_t count)
{
	double left = 0;
	double work = 0;

	for (size_t i = 0; i < count; i++)
		left += BEST_SERVED * portions[i].due_by_weight;

	qsort(portions, count, sizeof(DuePortion), due_compare_best_served_first);
	for (size_t i = 0; i < count && left > 0; i++)
	{
		work += due_served(&portions[i]) * fmin(portions[i].due_by_weight, left);
		left -= portions[i].due_by_weight;
	}
	return work;
}
