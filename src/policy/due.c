/*
 * due.c
 *     The work that each node was due, in one slice of time at one queue.
 *
 * Water-filling: a node is due its claim times a level, up to what it could
 * have taken, at the level where the dues add up to the work that was done.
 */
#include "policy/due.h"

#include <math.h>

/* Work above or below these multiples of the due is a finding, unless chance explains it. */
#define OVERSERVED 1.25
#define NEGLECTED  0.5

/* The part of the weight whose share of the work is the concentration. */
#define BEST_SERVED 0.1

/* Lets a due of one job count as one, whatever the rounding. */
#define WHOLE_TURN 0.999

/* The part of a sum that rounding may explain. */
#define ROUNDING 1e-12

#define GOLDEN_RATIO 1.618033988749895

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

/* Returns what the node could take beyond its part at this level. */
static double
due_unfilled(const DueClaim *claim, double level)
{
	return claim->at_stake + claim->room - level * claim->claim;
}

/*
 * Overwrites the claims.
 *
 * Supposing that just some of the nodes are not full gives a level of (what
 * they could take - the room that all have to spare) / their claims.  A wrong
 * guess gives too low a level, so a node that is full at that level is full
 * indeed.  Guessing again without those is Newton's method: each round but the
 * last halves the claims that are left, or the work that is not shared out.
 */
DueLevel
due_level(DueClaim *claims, size_t count)
{
	DueLevel level = {0};
	DueClaim left = {0};
	size_t	 nleft = 0;
	double	 room = 0;

	for (size_t i = 0; i < count; i++)
	{
		room += claims[i].room;
		if (claims[i].claim > 0)
		{
			due_add_claim(&left, &claims[i]);
			claims[nleft++] = claims[i];
		}
	}
	if (nleft > 0)
		level.by_weight = left.work / left.claim;

	while (nleft > 0)
	{
		level.filled = fmax(level.filled, (left.at_stake + (left.room - room)) / left.claim);
		count = nleft;
		left = (DueClaim){0};
		nleft = 0;
		for (size_t i = 0; i < count; i++)
		{
			if (due_unfilled(&claims[i], level.filled) > 0)
			{
				due_add_claim(&left, &claims[i]);
				claims[nleft++] = claims[i];
			}
		}
		if (nleft == count)
			break;
	}
	return level;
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
	if (due > members->work * (1 + ROUNDING) && members->room > 0)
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

/* Moves those served better than this, or as well, to the front, and adds them up.  Returns their number. */
static size_t
due_gather(DuePortion *portions, size_t count, double served, bool or_as_well, DuePortion *sum)
{
	size_t gathered = 0;

	*sum = (DuePortion){0};
	for (size_t i = 0; i < count; i++)
	{
		DuePortion portion = portions[i];

		if (due_served(&portion) < served || (due_served(&portion) == served && !or_as_well))
			continue;
		sum->work += portion.due_by_weight > 0 ? portion.work : 0;
		sum->due_by_weight += portion.due_by_weight;
		portions[i] = portions[gathered];
		portions[gathered++] = portion;
	}
	return gathered;
}

/*
 * The work of the best-served nodes that make up a tenth of the weight.  The
 * last of them counts in part, so that a heavy node is no group by itself.
 * They are found by quickselect, which reorders the portions.
 */
double
due_best_served(DuePortion *portions, size_t count)
{
	double left = 0;
	double work = 0;

	for (size_t i = 0; i < count; i++)
		left += BEST_SERVED * portions[i].due_by_weight;

	/* Multiples of the golden ratio give pivots that no usual order of the portions defeats. */
	for (int round = 1; count > 0 && left > 0; round++)
	{
		double	   pivot = due_served(&portions[(size_t) (fmod(round * GOLDEN_RATIO, 1) * (double) count)]);
		DuePortion sum;
		size_t	   passed = due_gather(portions, count, pivot, false, &sum);

		if (sum.due_by_weight >= left && passed < count)
		{
			count = passed;
			continue;
		}
		work += sum.work;
		left -= sum.due_by_weight;
		passed += due_gather(portions + passed, count - passed, pivot, true, &sum);
		work += pivot * fmin(sum.due_by_weight, left);
		left -= sum.due_by_weight;
		portions += passed;
		count -= passed;
	}
	return work;
}
