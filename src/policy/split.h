/*
 * split.h
 *     The project rule: how a queue's projects split the time that nodes spend.
 *
 * The next job comes from the project of lowest standing that has one:
 *
 *     standing = (seconds used + running jobs * its usual job time) / share
 *
 * Running jobs count before they end, or a project with long jobs would fill the
 * fleet before it was charged for any.  Every call costs O(log projects).
 */
#ifndef FAIRSCHED_SPLIT_H
#define FAIRSCHED_SPLIT_H

#include "policy/line.h"

/* An answered or failed lease counts for at least this many seconds. */
#define SPLIT_SHORTEST_JOB 0.1

/* What the rule remembers of a queue.  All zeros is a new queue. */
typedef struct SplitQueue
{
	Line   offering; /* the projects that have ready jobs, by standing */
	Line   aside;	 /* those that may not lend them for now, by when that ends */
	double level;	 /* the standing of the latest grant */
	double job_time; /* lately, of all its projects; 0 before the first */
} SplitQueue;

/* What the rule remembers of a project at a queue.  All zeros is an unseen project. */
typedef struct SplitMember
{
	double	charged;  /* seconds used, over its share */
	double	job_time; /* lately; 0 before the first */
	double	share;	  /* as of its last grant */
	int32_t running;
	bool	aside;
} SplitMember;

typedef struct SplitContext
{
	SplitQueue	*queue;
	LinePlace	*places;  /* of all queues, indexed by LineId */
	SplitMember *members; /* likewise */
	LineId		 id;	  /* the project's index in both */
} SplitContext;

/* What the end of a lease costs its project. */
typedef enum SplitEnd
{
	SPLIT_DONE,		/* answered or failed: its time */
	SPLIT_STOPPED,	/* by the project: its time, which says nothing of how long a job takes */
	SPLIT_LOST,		/* the usual time at most, or a node could run up the bill by hoarding */
	SPLIT_RETURNED, /* nothing */
	SPLIT_ENDS
} SplitEnd;

/* Leases that have ended.  All zeros is none. */
typedef struct SplitUse
{
	int32_t leases[SPLIT_ENDS];
	double	seconds[SPLIT_ENDS];
} SplitUse;

extern void	  split_offer(const SplitContext *context, double ready_jobs);
extern void	  split_withdraw(const SplitContext *context);
extern void	  split_set_aside(const SplitContext *context, double until);
extern void	  split_grant(const SplitContext *context, double share);
extern void	  split_add_backups(const SplitContext *context, int32_t leases);
extern void	  split_add_use(SplitUse *use, SplitEnd end, double seconds);
extern void	  split_finish(const SplitContext *context, const SplitUse *use);
extern double split_ready_elsewhere(const SplitContext *context);

/* A queue: these ignore context->id. */
extern LineId split_first(const SplitContext *context);
extern LineId split_first_to_bring_back(const SplitContext *context, double now, double longest);

#endif
