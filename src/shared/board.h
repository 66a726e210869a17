/*
 * board.h
 *     A queue's part of shared memory.
 */
#ifndef FAIRSCHED_BOARD_H
#define FAIRSCHED_BOARD_H

#include "storage/lwlock.h"

#include "clock.h"
#include "policy/turn.h"
#include "shared/ids.h"

/* These accept an id of 0. */
extern BoardId	board_find(int32 queue_key);
extern BoardId	board_open(int32 queue_key, const char *name, const Policy *policy);
extern void		board_free(BoardId id);
extern void		board_tidy_all(void);
extern LineSums board_line_sums(BoardId id, TimestampTz now);

/* For src/shared. */
extern Board		 *board_peek(BoardId id);
extern Board		 *board_lock(BoardId id, LWLockMode mode);
extern void			  board_unlock(Board *board);
extern TurnContext	  board_context(Board *board, LineId seat, TimestampTz now);
extern Board		 *board_tidy(Board *board, TimestampTz ready_since, TimestampTz now);
extern struct Waiter *board_first_waiter(Board *board);
extern void			  board_wake(int backend);
extern void			  board_stir(Board *board);

#endif
