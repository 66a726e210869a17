/*
 * lapse.h
 *     How long a place outlasts its node's silence.  For the turn rule's own use.
 */
#ifndef FAIRSCHED_LAPSE_H
#define FAIRSCHED_LAPSE_H

#include "policy/turn_state.h"

extern void		 lapse_hear(TurnMember *member, const Policy *policy, double now);
extern void		 lapse_end_wait(TurnMember *member, const Policy *policy, double now);
extern double	 lapse_time(const TurnMember *member, const Policy *policy);
extern double	 lapse_moves_up(const TurnMember *member);
extern LineTimes lapse_exact_times(const TurnMember *member, const Policy *policy);
extern LineTimes lapse_rough_times(const TurnMember *member, const Policy *policy);

#endif
