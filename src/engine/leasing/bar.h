/*
 * bar.h
 *     Why a node may not have a particular job.
 */
#ifndef FAIRSCHED_BAR_H
#define FAIRSCHED_BAR_H

#include "engine/leasing/leaf.h"
#include "shared/ids.h"
#include "store/job.h"
#include "store/node.h"
#include "store/queue.h"

typedef enum Bar
{
	BAR_NONE,
	BAR_EXPIRED,	  /* no node may have it */
	BAR_HOLDS_A_COPY, /* its account does */
	BAR_ANSWERED_IT,  /* likewise */
	BAR_FAILED_IT,
	BAR_HOLDS_A_SUSPECT
} Bar;

/* Who is asking, and where. */
typedef struct Taker
{
	const NodeRow *node;
	const Queue	  *queue;
	BoardId		   board;
	TimestampTz	   now;
	bool		   explaining; /* nothing will be taken */
	const LeafAsk *leaf;	   /* NULL unless the node is a leaf */
} Taker;

/* From this expiry on, a job may be what kills its nodes. */
#define BAR_SUSPECT_EXPIRIES 2

static inline bool
bar_is_suspect(const Job *job)
{
	return job->expiries >= BAR_SUSPECT_EXPIRIES;
}

/* Of the bars met, the first is reported that says more than BAR_HOLDS_A_COPY. */
static inline bool
bar_outranks(Bar later, Bar first)
{
	return first <= BAR_HOLDS_A_COPY && later > first;
}

extern Bar	bar_of(const Taker *taker, const Job *job, TimestampTz ready_since);
extern bool bar_is_kin(const NodeRow *node, int32 node_key, const char *account);
extern bool bar_by_other_copies(const Taker *taker, const Job *job, TimestampTz ready_since);

#endif
