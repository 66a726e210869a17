/*
 * lapse.c
 *     How long a place outlasts its node's silence, and the timers that say so.
 *
 * The member holds the true times.  Those in the line are never later, and
 * turn_tidy() checks the member before it acts on one.
 */
#include "policy/lapse.h"

#include <math.h>

#define LAPSE_GAPS		3
#define MIN_LAPSE_AFTER 1.0

static void
set_lapse_after(TurnMember *member, const Policy *policy, double lapse_after)
{
	if (lapse_after < MIN_LAPSE_AFTER)
		lapse_after = MIN_LAPSE_AFTER;
	member->lapse_after = (float) (lapse_after < policy->offline_after ? lapse_after : policy->offline_after);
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
lapse_hear(TurnMember *member, const Policy *policy, double now)
{
	double gap = now - member->asked_at;

	if (member->asked_at == 0)
		member->lapse_after = (float) policy->max_hold;
	else if (!member->busy && member->waits == 0 && gap >= 0)
	{
		double left = member->gap_known ? member->lapse_after - gap : 0;

		set_lapse_after(member, policy, left > LAPSE_GAPS * gap ? left : LAPSE_GAPS * gap);
		member->gap_known = true;
	}
	member->asked_at = now;
	member->busy = false;
}

/* Record the end of a wait, which uses up what is left of an earlier, longer gap. */
void
lapse_end_wait(TurnMember *member, const Policy *policy, double now)
{
	if (member->waits > 0)
		member->waits--;
	if (member->gap_known && now > member->asked_at)
		set_lapse_after(member, policy, member->lapse_after - (now - member->asked_at));
	member->asked_at = now;
}

/* When the member's place lapses; INFINITY while it waits. */
double
lapse_time(const TurnMember *member, const Policy *policy)
{
	if (member->waits > 0)
		return INFINITY;
	return member->asked_at + (member->busy ? policy->patience : member->lapse_after);
}

/*
 * When the member's place moves up by itself, at the end of a cooldown;
 * INFINITY if it will not.  A node that polls moves up with its next request:
 * sooner would only have jobs held for it, which lengthens their wait by a
 * third in simulation and shares them no better.
 */
double
lapse_moves_up(const TurnMember *member)
{
	return member->waits > 0 && member->cool_until != 0 ? member->cool_until : INFINITY;
}

/* Neither a waiting node nor a busy one is expected to be heard. */
static LineTimes
times_for(const TurnMember *member, double lapses, double heard)
{
	LineTimes times;

	times.at[LINE_DUE] = member->waits > 0 ? lapse_moves_up(member) : lapses;
	times.at[LINE_HEARD] = member->waits > 0 || member->busy ? INFINITY : heard;
	return times;
}

/* The true timers of a member's place. */
LineTimes
lapse_exact_times(const TurnMember *member, const Policy *policy)
{
	return times_for(member, lapse_time(member, policy), member->asked_at);
}

/*
 * The same, rounded down to a grid.
 *
 * In a fleet that polls at one pace, the node that asks is the one that was
 * silent longest, so exact times would change every summary up to the root.
 * On a grid its neighbours share its time, and the change stops within a level
 * or two.  The step is a power of two, so that all grids line up, and at most
 * half the lapse_after, so that a punctual node's timer never fires.
 */
LineTimes
lapse_rough_times(const TurnMember *member, const Policy *policy)
{
	double step = MIN_LAPSE_AFTER / 2;

	while (4 * step <= member->lapse_after)
		step *= 2;
	return times_for(member, floor(lapse_time(member, policy) / step) * step,
					 floor(member->asked_at / step) * step);
}
