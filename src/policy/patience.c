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

static void
set_patience(TurnMember *member, const Policy *policy, double patience)
{
	if (patience < MIN_PATIENCE)
		patience = MIN_PATIENCE;
	member->patience = (float) (patience < policy->offline_after ? patience : policy->offline_after);
}

/*
 * Record a request.  The time since the last is a polling gap unless the node
 * spent it working or waiting.
 *
 * A short gap does not bring the lapse forward.  Nodes also ask out of step,
 * when a job ends or from several threads, and would otherwise lose their
 * places before their next regular request.
 */
void
patience_hear(TurnMember *member, const Policy *policy, double now)
{
	double gap = now - member->asked_at;

	if (member->asked_at == 0)
		member->patience = (float) policy->max_hold;
	else if (!member->served && member->waits == 0 && gap >= 0)
	{
		double left = member->gap_known ? member->patience - gap : 0;

		set_patience(member, policy, left > PATIENCE_GAPS * gap ? left : PATIENCE_GAPS * gap);
		member->gap_known = true;
	}
	member->asked_at = now;
	member->served = false;
}

/* Record the end of a wait, which uses up what is left of an earlier, longer gap. */
void
patience_end_wait(TurnMember *member, const Policy *policy, double now)
{
	if (member->waits > 0)
		member->waits--;
	if (member->gap_known && now > member->asked_at)
		set_patience(member, policy, member->patience - (now - member->asked_at));
	member->asked_at = now;
}

/* When the member's place lapses; INFINITY while it waits. */
double
patience_ends(const TurnMember *member)
{
	return member->waits > 0 ? INFINITY : member->asked_at + member->patience;
}

/*
 * When the member's place moves up by itself, at the end of a cooldown;
 * INFINITY if it will not.  A node that polls moves up with its next request:
 * sooner would only have jobs held for it, which lengthens their wait by a
 * third in simulation and shares them no better.
 */
double
patience_moves_up(const TurnMember *member)
{
	return member->waits > 0 && member->cool_until != 0 ? member->cool_until : INFINITY;
}

static LineTimes
times_for(const TurnMember *member, double lapses, double heard)
{
	LineTimes times;

	times.at[LINE_DUE] = member->waits > 0 ? patience_moves_up(member) : lapses;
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
