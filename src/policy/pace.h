/*
 * pace.h
 *     How fast a node gets through a queue's jobs.  For the turn rule's own use.
 */
#ifndef FAIRSCHED_PACE_H
#define FAIRSCHED_PACE_H

#include "policy/turn_state.h"

extern void	 pace_note_grant(TurnMember *member, int32_t held_before);
extern void	 pace_note_finish(TurnMember *member, double seconds);
extern float pace_of(const TurnMember *member, const Policy *policy);

#endif
