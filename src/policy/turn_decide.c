/*
 * turn_decide.c
 *     May a node have the next job?  A pure function of where it stands.
 *
 * Those ahead are owed the turns that would bring them up to the asker, as far
 * as they have room for them: their free slots, for as long as the job may be
 * held, and what they can start at their pace before the job is as old as the
 * patience.
 */
#include "policy/hold.h"
#include "policy/turn.h"

/* A retry comes this long after the moment worked out for it, so that rounding cannot make it vain. */
#define RETRY_MARGIN 1e-4

/*
 * When a hold ends the job goes to whoever asks most often, so no one node may
 * be able to run a hold out.  One that stays in the line and takes nothing
 * cannot, because claims taper off first.  Nor can one that seems busy, because
 * the others still get a while to ask after the patience.
 */
typedef struct Hold
{
	double since; /* INFINITY if nobody has been refused the job */
	double ends;
	double taper; /* the length of its last part */
} Hold;

static Hold
hold_of(const Policy *policy, const Withheld *withheld, double ready_since, double now)
{
	Hold hold = {.since = hold_since(withheld, ready_since), .taper = policy->max_hold / 2};

	hold.ends = earlier_of(hold.since, now) + policy->max_hold;

	/* It is enough that the patience has kept any job in this run of refusals, since that delays the rest. */
	if (hold.since < INFINITY && withheld->last_for_busy >= withheld->first && policy->max_hold > 0)
		hold.ends = later_of(hold.ends, ready_since + policy->patience + hold.taper);
	return hold;
}

/*
 * The jobs that are kept for the free slots of those ahead.  They taper off to
 * one each: a sudden drop would let all askers through at once, in any order.
 */
static int64_t
room_now(const Turn *turn, const Hold *hold, double now)
{
	if (now >= hold->ends)
		return 0;
	if (hold->ends - now >= hold->taper || turn->owed <= turn->ahead)
		return turn->owed;
	return turn->ahead + (int64_t) ((double) (turn->owed - turn->ahead) * (hold->ends - now) / hold->taper);
}

/* The jobs that those ahead could start in what is left of the patience, beyond their free slots. */
static double
room_to_come(const Policy *policy, const Turn *turn, double ready_since, double now)
{
	double left = policy->patience - (now > ready_since ? now - ready_since : 0);

	return left > 0 ? floor(turn->pace * left) : 0;
}

static int64_t
owed_within(const Turn *turn, double room)
{
	return room < (double) turn->turns ? (int64_t) room : turn->turns;
}

/* The jobs that must be left for those ahead, unless the first has been held too long. */
int64_t
turn_owed(const Policy *policy, const Turn *turn, double ready_since, double now)
{
	return owed_within(turn, (double) turn->owed + room_to_come(policy, turn, ready_since, now));
}

/* When time alone next changes the line, or brings what is kept below the jobs that are ready. */
static double
next_change(const Policy *policy, const Turn *turn, const Hold *hold, int64_t ready, double ready_since,
			double now)
{
	int64_t spare = ready - room_now(turn, hold, now);
	double	next = earlier_of(turn->timers.at[LINE_DUE],
							  hold_lapses(policy, earlier_of(hold->since, now), turn->timers.at[LINE_HEARD]));
	double	yields = INFINITY;

	if (hold->ends > now)
		next = earlier_of(next, hold->ends);
	if (spare > 0)
		yields = ready_since + policy->patience - (double) spare / turn->pace;
	else if (ready > turn->ahead)
		yields =
			hold->ends - hold->taper * (double) (ready - turn->ahead) / (double) (turn->owed - turn->ahead);
	return earlier_of(later_of(next, now), later_of(yields, now) + RETRY_MARGIN);
}

/*
 * May the node have the first of `ready` jobs?  The server, explain_lease and
 * the simulation all decide here, and nowhere else.
 */
TurnDecision
turn_decide(const Policy *policy, const Turn *turn, int64_t ready, double ready_since, double now)
{
	Hold		 hold = hold_of(policy, &turn->withheld, ready_since, now);
	int64_t		 for_idle = room_now(turn, &hold, now);
	TurnDecision decision = {
		.owed = turn_owed(policy, turn, ready_since, now),
		.retry_at = now,
		.was_held_for_busy = turn->withheld.last_for_busy != 0 && ready_since <= turn->withheld.last_for_busy,
	};

	if (policy->strategy == STRATEGY_FIRST_COME)
		decision.verdict = TURN_FIRST_COME;
	else if (!turn->tidied && hold_lapses(policy, hold.since, turn->timers.at[LINE_HEARD]) <= now)
		decision.verdict = TURN_OUT_OF_DATE;
	else if (turn->ahead == 0)
		decision.verdict = TURN_FIRST_IN_LINE;
	else if (ready > decision.owed)
		decision.verdict = TURN_ENOUGH_FOR_ALL;
	else if (ready > owed_within(turn, (double) for_idle + room_to_come(policy, turn, ready_since, now)))
		decision.verdict = TURN_HELD_TOO_LONG;
	else
	{
		decision.verdict = ready > for_idle ? TURN_HELD_FOR_BUSY : TURN_OWED_TO_OTHERS;
		decision.retry_at = next_change(policy, turn, &hold, ready, ready_since, now);
	}
	return decision;
}
