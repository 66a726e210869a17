/*
 * patience.c
 *     How long a place outlasts its node's silence, and the timers that say so.
 *
 * The member holds the true times.  Those in the line are never later, and
 * turn_tidy() checks the member before it acts on one.
 */
#include "policy/patience.h"

#include <math.h>

#define PATIENCE_GAPS 3
#define MIN_PATIENCE  1.0

/*
 * Record a request.  The time since the last is a polling gap unless the node
 * spent it working or waiting.
 */
void
patience_hear(TurnMember *member, const Policy *policy, double now)
{
	if (member->asked_at == 0)
		member->patience = (float) policy->max_hold;
	else if (!member->served && member->waits == 0 && now >= member->asked_at)
	{
		double patience = PATIENCE_GAPS * (now - member->asked_at);

		if (patience < MIN_PATIENCE)
			patience = MIN_PATIENCE;
		member->patience = (float) (patience < policy->offline_after ? patience : policy->offline_after);
	}
	member->asked_at = now;
	member->served = false;
}

/* When the member's place lapses; INFINITY while it waits. */
double
patience_ends(const TurnMember *member)
{
	return member->waits > 0 ? INFINITY : member->asked_at + member->patience;
}

static LineTimes
times_for(const TurnMember *member, double lapses, double heard)
{
	LineTimes times;

	times.at[LINE_DUE] = member->cool_until != 0 && member->cool_until < lapses ? member->cool_until : lapses;
	times.at[LINE_HEARD] = member->waits > 0 ? INFINITY : heard;
	return times;
}

/* The true timers of a member's place. */
LineTimes
patience_exact_times(const TurnMember *member)
{
	return times_for(member, patience_ends(member), member->asked_at);
}

/*
 * The same, rounded down to a grid.
 *
 * In a fleet that polls at one pace, the node that asks is the one that was
 * silent longest, so exact times would change every summary up to the root.
 * On a grid its neighbours share its time, and the change stops within a level
 * or two.  The step is a power of two, so that all grids line up, and at most
 * half the patience, so that a punctual node's timer never fires.
 */
LineTimes
patience_rough_times(const TurnMember *member)
{
	double step = MIN_PATIENCE / 2;

	while (4 * step <= member->patience)
		step *= 2;
	return times_for(member, floor(patience_ends(member) / step) * step,
					 floor(member->asked_at / step) * step);
}
