/*
 * turn_decide.c
 *     May a node have the next job?  A pure function of where it stands.
 *
 * Those ahead are owed the turns that would bring them up to the asker, as far
 * as they have room for them: their free slots, until the job has been held for
 * max_hold, and what they can start at their pace before the job is as old as
 * the patience.
 */
#include "policy/hold.h"
#include "policy/turn.h"

/* A retry comes this long after the moment worked out for it, so that rounding cannot make it vain. */
#define RETRY_MARGIN 1e-4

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

/* The jobs that must be left for those ahead, unless the first has been held for max_hold. */
int64_t
turn_owed(const Policy *policy, const Turn *turn, double ready_since, double now)
{
	return owed_within(turn, (double) turn->owed + room_to_come(policy, turn, ready_since, now));
}

/* When so little of the patience is left that fewer than `spare` jobs are held for busy nodes. */
static double
patience_yields(const Policy *policy, const Turn *turn, int64_t spare, double ready_since, double now)
{
	return fmax(ready_since + policy->patience - (double) spare / turn->pace, now) + RETRY_MARGIN;
}

/*
 * May the node have the first of `ready` jobs?  The server, explain_lease and
 * the simulation all decide here, and nowhere else.
 */
TurnDecision
turn_decide(const Policy *policy, const Turn *turn, int64_t ready, double ready_since, double now)
{
	double		 held = hold_since(&turn->withheld, ready_since);
	bool		 hold_is_over = policy->max_hold == 0 || held + policy->max_hold <= now;
	int64_t		 for_idle = hold_is_over ? 0 : turn->owed;
	TurnDecision decision = {
		.owed = turn_owed(policy, turn, ready_since, now),
		.retry_at = now,
		.was_held_for_busy = turn->withheld.last_for_busy != 0 && ready_since <= turn->withheld.last_for_busy,
	};

	if (policy->strategy == STRATEGY_FIRST_COME)
		decision.verdict = TURN_FIRST_COME;
	else if (!turn->tidied && hold_lapses(policy, held, turn->timers.at[LINE_HEARD]) <= now)
		decision.verdict = TURN_OUT_OF_DATE;
	else if (turn->ahead == 0)
		decision.verdict = TURN_FIRST_IN_LINE;
	else if (ready > decision.owed)
		decision.verdict = TURN_ENOUGH_FOR_ALL;
	else if (hold_is_over && ready > owed_within(turn, room_to_come(policy, turn, ready_since, now)))
		decision.verdict = TURN_HELD_TOO_LONG;
	else
	{
		decision.verdict = ready > for_idle ? TURN_HELD_FOR_BUSY : TURN_OWED_TO_OTHERS;
		decision.retry_at = hold_next_change(policy, &turn->timers, fmin(held, now), now);
		if (decision.verdict == TURN_HELD_FOR_BUSY)
			decision.retry_at =
				fmin(decision.retry_at, patience_yields(policy, turn, ready - for_idle, ready_since, now));
	}
	return decision;
}
