/*
 * arrival.h
 *     Which queues have lately had jobs, for the nodes that ask them all.
 */
#ifndef FAIRSCHED_ARRIVAL_H
#define FAIRSCHED_ARRIVAL_H

#include "nodes/pg_list.h"

#include "clock.h"
#include "shared/ids.h"

/* One look through the tables for queues that have jobs. */
typedef struct ArrivalSearch
{
	uint32		unseen;
	TimestampTz began_at;
} ArrivalSearch;

extern List *arrival_list_queues(TimestampTz now);
extern bool	 arrival_begin_search(ArrivalSearch *search, bool dry_run, TimestampTz now);
extern void	 arrival_end_search(const ArrivalSearch *search, bool all_have_boards);
extern void	 arrival_note_found(BoardId id);

/* For src/shared. */
extern void arrival_note(Board *board);
extern void arrival_note_without_board(void);

#endif
