/*
 * ids.h
 *     How a backend refers to things in shared memory.
 *
 * An id of an instance or a board names a slot and one use of it, and 0 is none.
 * Backends keep ids, not pointers, and check them once they hold the lock.
 */
#ifndef FAIRSCHED_IDS_H
#define FAIRSCHED_IDS_H

#include "policy/line.h"

typedef uint32 InstanceId;
typedef uint32 BoardId;

/* A node's seat at a board.  Either may be missing, or may go at any moment. */
typedef struct SeatRef
{
	BoardId board;
	LineId	id;
	int32	node_key;
	bool	has_others; /* the node has seats at other boards */
} SeatRef;

/* Only src/shared sees inside one.  A function that takes a Board expects it to be locked. */
typedef struct Board Board;

#endif
