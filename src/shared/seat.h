/*
 * seat.h
 *     The policy, applied to one node at one queue under the board's lock.
 */
#ifndef FAIRSCHED_SEAT_H
#define FAIRSCHED_SEAT_H

#include "bounds.h"
#include "policy/presence.h"
#include "policy/turn.h"
#include "shared/roster.h"

typedef struct Standing
{
	Turn turn;
	bool tracked;	 /* false without a seat: nothing is then owed to others */
	bool over_share; /* the turn is then not filled in */
} Standing;

/* What a seat has recorded for the analytics. */
typedef struct SeatPresence
{
	char	 queue[LIMIT_NAME_BYTES + 1];
	int32	 node_key;
	double	 weight;
	Presence presence;
} SeatPresence;

/* A request. */
extern void		seat_ask(const SeatRef *seat, const TurnAsker *asker, int32 jobs, TimestampTz now);
extern void		seat_done(void);
extern void		seat_enter(const SeatRef *seat, const TurnAsker *asker, TimestampTz now);
extern Standing seat_join(const SeatRef *seat, const TurnAsker *asker, TimestampTz now);
extern Standing seat_peek(const SeatRef *seat, const TurnAsker *asker, TimestampTz now);
extern bool		seat_hold_is_over(const SeatRef *seat, const Turn *turn, TimestampTz ready_since,
								  TimestampTz now);
extern void		seat_withhold(const SeatRef *seat, TimestampTz ready_since, TimestampTz now);
extern void		seat_grant(const SeatRef *seat, const TurnAsker *asker, double cost, TimestampTz now);
extern void		seat_step_out(const SeatRef *seat);
extern void		seat_abort(void);

extern TimestampTz seat_next_change(const SeatRef *seat, TimestampTz ready_since, TimestampTz now);
extern bool		   seat_others_heard(const SeatRef *seat, const int32 *except, int count, TimestampTz since);
extern double	   seat_touch(const SeatRef *seat, double weight, TimestampTz now);
extern bool		   seat_read_presence(LineId id, bool take, SeatPresence *result);

#endif
