/*
 * excerpt.h
 *     A stretch of the log, held in memory while a report is written.
 */
#ifndef FAIRSCHED_EXCERPT_H
#define FAIRSCHED_EXCERPT_H

#include "nodes/pg_list.h"

#include "clock.h"

typedef struct ExcerptLease
{
	TimestampTz ready_at;
	TimestampTz assigned_at;
	TimestampTz ended_at;
	double		cost;
	uint32		node;		  /* its place among the queue's nodes */
	uint32		project : 31; /* and among its projects */
	uint32		round_robin : 1;
} ExcerptLease;

typedef struct ExcerptQueue
{
	const text	 *name;
	List		 *nodes;	/* their names */
	List		 *projects; /* likewise */
	ExcerptLease *leases;	/* in no order */
	int			  nleases;
} ExcerptQueue;

/* The queue may be NULL for all. */
extern void	 excerpt_keep(TimestampTz since, TimestampTz until, const text *queue, int max_leases);
extern bool	 excerpt_covers(TimestampTz since, TimestampTz until, const text *queue);
extern List *excerpt_queues(const text *queue);
extern void	 excerpt_forget(void);

#endif
