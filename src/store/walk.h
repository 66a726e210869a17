/*
 * walk.h
 *     Reads an index a batch at a time, for the sweeper.
 */
#ifndef FAIRSCHED_WALK_H
#define FAIRSCHED_WALK_H

#include "nodes/pg_list.h"

#include "shared/gaps.h"
#include "shared/sweep_state.h"

struct Table;

/* One batch, in the order of an index whose first column is a bigint or a timestamp. */
typedef struct Walk
{
	IndexPosition after;	   /* moves to the last row that is returned */
	int64		  before;	   /* keys from here on are left out */
	int			  limit;	   /* may be passed by rows of one key, if the index has more columns */
	bool		  more;		   /* set if it stopped at the limit */
	bool		  skip_doomed; /* leave out rows that others are deleting */

	/* May be NULL.  True if no walk need come to this row again, so that it may be part of a gap. */
	bool (*hands_over)(const void *row);
} Walk;

/* A position after the keys below this one. */
static inline IndexPosition
walk_position_at(int64 key)
{
	IndexPosition position = {key - 1};

	ItemPointerSet(&position.tid, MaxBlockNumber, MaxOffsetNumber);
	return position;
}

extern List *walk_rows(Walk *walk, struct Table *table, int index, GapIndex gaps);
extern Datum walk_addresses(Walk *walk, const char *table, const char *index, GapIndex gaps);
extern bool	 walk_may_find_any_before(struct Table *table, int index, int64 before);
extern bool	 walk_may_find_any(struct Table *table, int index);

#endif
