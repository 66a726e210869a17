/*
 * project_seat.h
 *     A project's part of a queue's board.
 */
#ifndef FAIRSCHED_PROJECT_SEAT_H
#define FAIRSCHED_PROJECT_SEAT_H

#include "clock.h"
#include "policy/split.h"
#include "shared/ids.h"

extern void project_seat_reopen_all(int32 project_key);
extern void project_seat_tidy(void);

/* For src/shared. */
extern SplitContext project_seat_context(Board *board, LineId id);
extern LineId		project_seat_of_default(const Board *board);
extern LineId		project_seat_find(Board *board, int32 project_key);
extern LineId		project_seat_open(Board *board, int32 project_key);
extern int64		project_seat_count(LineId id);
extern void			project_seat_lose_count(LineId id);
extern void			project_seat_widened(Board *board, LineId id);
extern void			project_seat_offer(Board *board, LineId id);
extern void			project_seat_reopen(Board *board, LineId id);

#endif
