/*
 * standing.c
 *     Where a node belongs in a line: decay, bounded memory and the cooldown.
 *
 * Decay shrinks all standings alike, so instead of visiting them we let new
 * work count for more: work done at time t is stored multiplied by
 *
 *     2 ^ (t / half_life - epoch * EPOCH_LENGTH)
 *
 * A stored standing therefore depends on the node's row and not on the time of
 * asking, and a node that asks again keeps its key to the bit.  The epoch moves
 * on before that factor can overflow.  The line is then scaled down at once,
 * and each member when it is next used.
 */
#include "policy/standing.h"

#include <math.h>

/* In half-lives.  It leaves half of a double's range to costs, weights and sums. */
#define EPOCH_LENGTH 512
#define EPOCH_FACTOR 0x1p-512

/* How far outside its epoch a time may count, in half-lives, when the clock steps back. */
#define EPOCH_MARGIN 64

/* The most turns that a node of mean weight can be above the level, or below it. */
#define MEMORY_TURNS 8

static double
epoch_at(const Policy *policy, double now)
{
	return floor(now / policy->half_life / EPOCH_LENGTH);
}

/* After two epochs nothing is left that a double could add to a new job. */
static double
factor_after(double epochs)
{
	return epochs == 1 ? EPOCH_FACTOR : 0;
}

static double
growth(const TurnQueue *queue, double at)
{
	double exponent = at / queue->half_life - queue->epoch * EPOCH_LENGTH;

	return exp2(exponent < EPOCH_LENGTH + EPOCH_MARGIN ? exponent : EPOCH_LENGTH + EPOCH_MARGIN);
}

static double
clamp(double value, double low, double high)
{
	if (value < low)
		return low;
	return value > high ? high : value;
}

/* Empty the line and make every member unseen, in O(1). */
void
standing_forget_all(TurnQueue *queue, const Policy *policy, double now)
{
	*queue = (TurnQueue){
		.mean_cost = queue->mean_cost,
		.clock = now,
		.epoch = epoch_at(policy, now),
		.half_life = policy->half_life,
		.strategy = policy->strategy,
		.generation = queue->generation % UINT32_MAX + 1, /* 0 is for unseen members */
	};
}

/*
 * Bring a queue up to the time and the policy.  Returns the factor by which
 * the caller must scale the keys in its line: nearly always 1.
 */
double
standing_advance(TurnQueue *queue, const Policy *policy, double now)
{
	double epoch;
	double factor;

	if (queue->strategy != policy->strategy || queue->half_life != policy->half_life)
		standing_forget_all(queue, policy, now);
	if (now <= queue->clock)
		return 1;

	queue->clock = now;
	epoch = epoch_at(policy, now);
	if (epoch == queue->epoch)
		return 1;

	factor = factor_after(epoch - queue->epoch);
	queue->level *= factor;
	queue->epoch = epoch;
	return factor;
}

/* Bring a member into the queue's epoch. */
void
standing_catch_up(TurnMember *member, const TurnQueue *queue)
{
	uint32_t epoch = (uint32_t) (int64_t) queue->epoch;

	if (member->epoch == epoch)
		return;
	member->offset *= factor_after(epoch - member->epoch);
	member->standing *= factor_after(epoch - member->epoch);
	member->epoch = epoch;
}

/* The scale of a queue that has been advanced to `now`. */
StandingScale
standing_scale(const TurnQueue *queue, const Policy *policy, double now)
{
	double today = clamp(growth(queue, now), exp2(-EPOCH_MARGIN), INFINITY);
	double turn = policy->strategy == STRATEGY_BALANCED ? turn_mean_cost(queue) : 1;

	return (StandingScale){
		.policy = policy, .queue = queue, .now = now, .today = today, .turn = turn * today};
}

/* The nearest standing that is within reach of the level.  The last job is never forgiven. */
static double
within_reach(double standing, double last_job, const StandingScale *scale, double mean_weight)
{
	double level = scale->queue->level;
	double reach = MEMORY_TURNS * scale->turn / mean_weight;

	return clamp(standing, level - reach, level + reach + last_job);
}

/*
 * Newcomers to a queue that had granted nothing were placed as if a turn cost
 * 1.  Were it 0.001, the light ones would be hundreds of turns behind.
 */
static void
correct_guess(TurnMember *member, const TurnQueue *queue, double weight)
{
	if (!member->guessed || queue->mean_cost == 0)
		return;
	member->offset += (queue->mean_cost - 1) * member->standing * weight;
	member->guessed = false;
}

/* What the cooldown adds to the load.  Like the load, it is scaled as of when it arose. */
static double
cooldown_load(const StandingScale *scale, const TurnWork *work, double assigned)
{
	double began = work->cool_until - scale->policy->cooldown;
	bool   with_grant = began - work->assigned_at < scale->policy->half_life / 1024;

	return work->cool_cost * clamp(with_grant ? assigned : growth(scale->queue, began), 0, scale->today);
}

/*
 * Work out a node's standing, note it in its member, and return its key.
 *
 * A node in the line whose row or weight has changed is bounded like one that
 * joins.  Otherwise a drop in weight, or a flood in another queue, would strand
 * it at the back until that decayed.
 */
double
standing_take(TurnMember *member, const StandingScale *scale, const TurnAsker *asker,
			  const StandingPeers *peers)
{
	const TurnQueue *queue = scale->queue;
	const TurnWork	*work = &asker->work;
	bool			 by_cost = scale->policy->strategy == STRATEGY_BALANCED;
	double			 assigned = work->jobs == 0 && work->load == 0 ? 0 : growth(queue, work->assigned_at);
	double			 load = (by_cost ? work->load : work->jobs) * assigned;
	double			 standing;

	standing_catch_up(member, queue);
	if (member->generation != queue->generation)
	{
		member->generation = queue->generation;
		member->guessed = by_cost && queue->mean_cost == 0;
		member->offset = queue->level * asker->weight + scale->turn - load;
	}
	else
	{
		correct_guess(member, queue, asker->weight);
		standing = (load + member->offset) / asker->weight;
		if (!peers->in_line || standing != member->standing)
		{
			double last_job =
				(by_cost ? work->last_cost : 1) * clamp(assigned, 0, scale->today) / asker->weight;
			double bounded =
				within_reach(standing, last_job, scale, (peers->weight + asker->weight) / (peers->count + 1));

			if (bounded != standing)
				member->offset = bounded * asker->weight - load;
		}
	}

	/* Taken from the offset in every case, so that the next request rounds alike. */
	member->standing = (load + member->offset) / asker->weight;
	member->cool_until = by_cost && scale->now < work->cool_until ? work->cool_until : 0;
	if (member->cool_until == 0)
		return member->standing;
	return member->standing + cooldown_load(scale, work, assigned) / asker->weight;
}
