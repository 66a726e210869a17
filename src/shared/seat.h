/*
 * seat.h
 *     The policy, applied to one node at one queue under the board's lock.
 */
#ifndef FAIRSCHED_SEAT_H
#define FAIRSCHED_SEAT_H

#include "bounds.h"
#include "clock.h"
#include "policy/presence.h"
#include "policy/turn.h"
#include "shared/account_seat.h"

/* What a seat has recorded for the analytics. */
typedef struct SeatPresence
{
	char	 queue[LIMIT_NAME_BYTES + 1];
	int32	 node_key;
	double	 weight;
	Presence presence;
} SeatPresence;

/* These need no lock. */
extern void seat_prefetch(LineId id);
extern void seat_prefetch_neighbours(LineId id);

/* These take the lock. */
extern void	  seat_step_out(const SeatRef *seat);
extern void	  seat_set_busy(const SeatRef *seat);
extern void	  seat_note_finish(const SeatRef *seat, Duration held);
extern bool	  seat_others_heard(BoardId board_id, const int32 *except, int count, TimestampTz since);
extern double seat_touch(const SeatRef *seat, double weight, TimestampTz now);
extern bool	  seat_read_presence(LineId id, bool take, SeatPresence *result);

/* For src/shared.  Those that take a context need one with a seat. */
extern TurnContext seat_context(Board *board, const SeatRef *seat, TimestampTz now);
extern Board	  *seat_lock(const SeatRef *seat, TurnContext *context, TimestampTz now);
extern TurnAsker   seat_asker(Board *board, const TurnContext *context, const TurnAsker *asker,
							  AccountKey account);
extern void		   seat_note_busy(Board *board, const TurnContext *context);
extern void		   seat_hear(Board *board, const TurnContext *context, double lapse_after);
extern void		   seat_note_call(Board *board, const TurnContext *context, double weight);
extern void		   seat_note_refusal(Board *board, const TurnContext *context);
extern void seat_note_grant(Board *board, const TurnContext *context, const TurnAsker *asker, double cost);
extern bool seat_is_over_share(const Board *board, const TurnContext *context);
extern void seat_leave_line(Board *board, const TurnContext *context);
extern void seat_stop_asking(Board *board, const TurnContext *context);

#endif
