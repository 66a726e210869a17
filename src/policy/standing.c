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
 * and each member or account when it is next used.
 */
#include "policy/standing.h"

#include <math.h>
#include <stddef.h>

/* In half-lives.  It leaves half of a double's range to costs, weights and sums. */
#define EPOCH_LENGTH 512
#define EPOCH_FACTOR 0x1p-512

/* How far outside its epoch a time may count, in half-lives, when the clock steps back. */
#define EPOCH_MARGIN 64

/* The most turns that a node of mean weight can be above the level, or below it. */
#define MEMORY_TURNS 8

/* A debt within this factor of a turn is a turn: the rest is rounding. */
#define ONE_TURN 1.000001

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
	uint32_t era = queue->era % UINT32_MAX + 1; /* 0 is for the unseen */

	*queue = (TurnQueue){
		.mean_cost = queue->mean_cost,
		.clock = now,
		.epoch = epoch_at(policy, now),
		.half_life = policy->half_life,
		.strategy = policy->strategy,
		.era = era,
		.first_era = era,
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
	queue->era += epoch - queue->epoch == 1 ? 1 : 2;
	queue->epoch = epoch;
	return factor;
}

/* Bring a member that the queue has seen into its epoch. */
void
standing_catch_up(TurnMember *member, const TurnQueue *queue)
{
	if (member->era == queue->era)
		return;
	member->offset *= factor_after(queue->era - member->era);
	member->standing *= factor_after(queue->era - member->era);
	member->era = queue->era;
}

static void
catch_up_account(TurnAccount *account, const TurnQueue *queue)
{
	if (account == NULL || account->era == queue->era)
		return;
	if (turn_era_is_live(queue, account->era))
		account->standing *= factor_after(queue->era - account->era);
	else
		*account = (TurnAccount){0};
	account->era = queue->era;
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

/* Would a new name start further behind in this account than in a new one? */
bool
standing_owes(TurnAccount *account, const StandingScale *scale)
{
	catch_up_account(account, scale->queue);
	return account_debt(account, scale->queue->level) > scale->turn * ONE_TURN;
}

/* A newcomer stands as if it had just had a turn, or else the job that its account still owes for. */
static double
newcomer_standing(TurnAccount *account, const StandingScale *scale, const Claim *claim)
{
	double level = scale->queue->level;

	return level +
		   (standing_owes(account, scale) ? account_debt(account, level) : scale->turn) / claim->weight;
}

/*
 * Newcomers to a queue that had granted nothing were placed as if a turn cost
 * 1.  Were it 0.001, the light ones would be hundreds of turns behind.
 */
static void
correct_guess(TurnMember *member, const TurnQueue *queue)
{
	if (!member->guessed || queue->mean_cost == 0)
		return;
	member->offset += (queue->mean_cost - 1) * member->standing * member->weight;
	member->standing *= queue->mean_cost;
	member->guessed = false;
}

/*
 * Where a node that the queue has seen stands by its own record.  That is
 * measured at the weight that it had, so a change of weight does not move it.
 *
 * A flood from other queues is forgiven down to `reach` above the level, or it
 * would strand the node at the back until it decayed.  The node's last job is
 * never forgiven, nor is what this queue has lent it.
 */
static double
own_standing(const TurnMember *member, const StandingScale *scale, double load, double last_job, double reach)
{
	double ceiling = scale->queue->level + reach + last_job / member->weight;

	if (member->pooled)
		return member->standing;
	return clamp((load + member->offset) / member->weight, -INFINITY,
				 ceiling > member->standing ? ceiling : member->standing);
}

/*
 * A claim that has gone unused is cut down to `reach` below the level.  For a
 * node in the line that waits until it is twice as large: any sooner, and each
 * node that asks steps behind those that have yet to.
 */
static double
without_old_claim(double standing, double level, double reach, bool in_line)
{
	return standing < level - (in_line ? 2 * reach : reach) ? level - reach : standing;
}

/* What the cooldown adds to the load.  Like the load, it is scaled as of when it arose. */
static double
cooldown_load(const StandingScale *scale, const TurnWork *work, double assigned)
{
	double began = work->cool_until - scale->policy->cooldown;
	bool   with_grant = began - work->assigned_at < scale->policy->half_life / 1024;

	return work->cool_cost * clamp(with_grant ? assigned : growth(scale->queue, began), 0, scale->today);
}

/* Note a standing in the member, and in its account if they share it. */
static void
settle(TurnMember *member, TurnAccount *account, const TurnAsker *asker, const Claim *claim, double standing,
	   double load)
{
	member->account = asker->account;
	member->pooled = member->counted = claim->pooled;
	if (claim->pooled)
	{
		member->weight = asker->weight;
		member->standing = standing;
		if (!member->guessed)
			account_charge(account, claim, standing, standing);
		return;
	}

	/* Taken from the offset in every case, so that the next request rounds alike. */
	member->weight = claim->weight;
	member->standing = (load + member->offset) / claim->weight;
	if (member->standing == standing)
		return;
	member->offset = standing * claim->weight - load;
	member->standing = (load + member->offset) / claim->weight;
}

/* How far from the level a standing may be, for a node with this much weight in the line. */
static double
reach_among(const StandingScale *scale, const StandingPeers *peers, double share)
{
	return MEMORY_TURNS * scale->turn * (peers->count + 1) / (peers->weight + share);
}

/* The commonest case: a node that stands alone asks again, and nothing has happened to move it. */
static bool
stays(const TurnMember *member, const StandingScale *scale, const TurnAsker *asker,
	  const StandingPeers *peers, double load)
{
	if (!peers->in_line || member->era != scale->queue->era || member->pooled || member->guessed ||
		account_is_limited(scale->policy, asker) || member->weight != asker->weight ||
		(load + member->offset) / member->weight != member->standing)
		return false;
	return member->standing == without_old_claim(member->standing, scale->queue->level,
												 reach_among(scale, peers, asker->weight), true);
}

/* Work out a node's standing anew.  An account that is not pooled is touched only for a newcomer. */
static Claim
move(TurnMember *member, TurnAccount *account, const StandingScale *scale, const TurnAsker *asker,
	 const StandingPeers *peers, double load, double last_job)
{
	const TurnQueue *queue = scale->queue;
	bool			 seen = turn_era_is_live(queue, member->era);
	Claim			 claim;
	double			 reach;
	double			 standing;

	member->counted = member->counted && seen;
	if (member->counted || account_is_limited(scale->policy, asker))
		catch_up_account(account, queue);
	claim = account_enter(account, member, scale->policy, asker);
	reach = reach_among(scale, peers, claim.share);

	if (seen)
	{
		standing_catch_up(member, queue);
		correct_guess(member, queue);
		standing = own_standing(member, scale, load, last_job, reach);
	}
	else
	{
		member->era = queue->era;
		member->guessed = scale->policy->strategy == STRATEGY_BALANCED && queue->mean_cost == 0;
		standing = newcomer_standing(account, scale, &claim);
	}

	/* A node that comes from another account, or from standing alone, brings its debt along. */
	if (claim.pooled && account->weight > 0)
	{
		bool arrives = seen && (!member->pooled || member->account != asker->account);

		standing = arrives ? fmax(standing, account->standing) : account->standing;
	}
	settle(member, account, asker, &claim, without_old_claim(standing, queue->level, reach, peers->in_line),
		   load);
	return claim;
}

/* Work out where a node belongs, and note it. */
StandingPlace
standing_take(TurnMember *member, TurnAccount *account, const StandingScale *scale, const TurnAsker *asker,
			  const StandingPeers *peers)
{
	const TurnWork *work = &asker->work;
	bool			by_cost = scale->policy->strategy == STRATEGY_BALANCED;
	double		  assigned = work->jobs == 0 && work->load == 0 ? 0 : growth(scale->queue, work->assigned_at);
	double		  load = (by_cost ? work->load : work->jobs) * assigned;
	StandingPlace place = {.claim = {asker->weight, asker->weight, false}};

	if (!stays(member, scale, asker, peers, load))
	{
		double last_job = (by_cost ? work->last_cost : 1) * clamp(assigned, 0, scale->today);

		place.claim = move(member, account, scale, asker, peers, load, last_job);
	}

	place.key = member->standing;
	member->cool_until = by_cost && scale->now < work->cool_until ? work->cool_until : 0;
	if (member->cool_until != 0)
		place.key += cooldown_load(scale, work, assigned) / place.claim.weight;
	return place;
}

/*
 * Charge a job to a node that has just taken its place, and raise the level to
 * where it stood.  A node that stands alone is charged again from its row when
 * it next asks, so a rollback undoes that charge.  An account has no such row.
 */
void
standing_charge(TurnQueue *queue, TurnMember *member, TurnAccount *account, const StandingScale *scale,
				const Claim *claim, double cost)
{
	if (queue->level < member->standing)
		queue->level = member->standing;
	member->standing +=
		(scale->policy->strategy == STRATEGY_BALANCED ? cost : 1) * scale->today / claim->weight;
	catch_up_account(account, queue);
	account_charge(account, claim, member->standing, queue->level);
}
