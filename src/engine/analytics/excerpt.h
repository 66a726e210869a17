/*
 * excerpt.h
 *     What bears on a short period, held in memory to be gone through several times.
 */
#ifndef FAIRSCHED_EXCERPT_H
#define FAIRSCHED_EXCERPT_H

#include "nodes/pg_list.h"

#include "engine/analytics/members.h"

typedef struct ExcerptPart
{
	int			  place; /* among the queue's members */
	HistoryRecord record;
} ExcerptPart;

typedef struct ExcerptLease
{
	TimestampTz ready_at;
	TimestampTz assigned_at;
	TimestampTz ended_at;
	double		cost;
	int			place;		  /* among the queue's members */
	uint32		project : 31; /* and among its projects */
	uint32		round_robin : 1;
} ExcerptLease;

/* Its parts and leases are in no order. */
typedef struct ExcerptQueue
{
	MemberQueue	 *queue;
	ExcerptPart	 *parts;
	Size		  nparts;
	ExcerptLease *leases;
	Size		  nleases;
	List		 *projects; /* their names */
} ExcerptQueue;

typedef struct Excerpt Excerpt;

/* A queue of NULL stands for all. */
extern Excerpt *excerpt_read_parts(Members *members, const Period *period, const text *queue);
extern void		excerpt_free(Excerpt *excerpt);

extern void		excerpt_keep(const Period *period, const text *queue, int max_leases);
extern Excerpt *excerpt_kept(void);
extern void		excerpt_forget(void);

extern bool excerpt_has_parts(const Excerpt *excerpt, TimestampTz since, TimestampTz until,
							  const text *queue);
extern bool excerpt_has_log(const Excerpt *excerpt, TimestampTz since, TimestampTz until, const text *queue);
extern Members *excerpt_members(const Excerpt *excerpt);
extern List	   *excerpt_queues(const Excerpt *excerpt, const text *queue);

#endif
