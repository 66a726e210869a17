/*
 * patience.h
 *     How long a place outlasts its node's silence.  For the turn rule's own use.
 */
#ifndef FAIRSCHED_PATIENCE_H
#define FAIRSCHED_PATIENCE_H

#include "policy/turn.h"

extern void		 patience_hear(TurnMember *member, const Policy *policy, double now);
extern void		 patience_end_wait(TurnMember *member, const Policy *policy, double now);
extern double	 patience_ends(const TurnMember *member);
extern double	 patience_moves_up(const TurnMember *member);
extern LineTimes patience_exact_times(const TurnMember *member);
extern LineTimes patience_rough_times(const TurnMember *member);

#endif
