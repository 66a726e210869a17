/*
 * board.h
 *     A queue's part of shared memory.
 */
#ifndef FAIRSCHED_BOARD_H
#define FAIRSCHED_BOARD_H

#include "clock.h"

/* 0 is none, and every function accepts it. */
typedef uint32 BoardId;

extern BoardId board_find(int32 queue_key);
extern BoardId board_open(int32 queue_key, const char *name);
extern void	   board_free(BoardId id);
extern void	   board_tidy(BoardId id, TimestampTz ready_since, TimestampTz now);
extern void	   board_tidy_all(void);
extern int64   board_line_length(BoardId id);

#endif
