/*
 * waiter.h
 *     Backends that are blocked until it is their node's turn.
 */
#ifndef FAIRSCHED_WAITER_H
#define FAIRSCHED_WAITER_H

#include "clock.h"
#include "shared/ids.h"

typedef enum WaiterRank
{
	WAITER_IN_LINE,	  /* woken in the order of the line */
	WAITER_PASSED_BY, /* may have none of these jobs, but perhaps the next */
	WAITER_ABSENT	  /* only a change to its node can help */
} WaiterRank;

extern void waiter_begin(int32 node_key, bool anywhere);
extern void waiter_begin_for_stream(const char *stream);
extern bool waiter_rank(int position, const SeatRef *seat, WaiterRank rank, uint32 seen, TimestampTz now);
extern void waiter_stand_aside(void);
extern void waiter_end(int32 jobs_unmet);
extern void waiter_abort(void);

extern void waiter_note_node(int32 node_key);
extern void waiter_note_stream(const char *stream);
extern void waiter_wake_nodes(bool committed);

#endif
