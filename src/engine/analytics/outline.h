/*
 * outline.h
 *     What the report draws of a queue's shares, in a size that does not grow with them.
 */
#ifndef FAIRSCHED_OUTLINE_H
#define FAIRSCHED_OUTLINE_H

#include "nodes/pg_list.h"

#include "engine/analytics/dues.h"

#define OUTLINE_MAX_BARS 36
#define OUTLINE_FURTHEST 8
#define OUTLINE_TIERS	 6

/* next returns false after the last share, and then starts again.  The texts of the shares outlast it. */
typedef struct ShareSource
{
	bool (*next)(struct ShareSource *source, NodeShare *share);
	int count;
} ShareSource;

/* A node, or several together. */
typedef struct ShareGroup
{
	const text *name; /* of its first node, or of the account or queue that it stands for */
	int64		nodes;
	int64		jobs;
	int64		overserved;
	int64		neglected;
	int64		starved;
	double		share;
	double		fair_share;
	double		work;
	double		due;
	double		due_by_weight;
	double		capacity; /* the greatest */
} ShareGroup;

extern int		  outline_bars(ShareSource *source, ShareGroup bars[OUTLINE_MAX_BARS]);
extern bool		  outline_busiest(ShareSource *source, NodeShare *busiest);
extern int		  outline_furthest(ShareSource *source, int direction, NodeShare furthest[OUTLINE_FURTHEST]);
extern ShareGroup outline_small_nodes(ShareSource *source);
extern List		 *outline_accounts(ShareSource *source);
extern List		 *outline_tiers(ShareSource *source);

#endif
