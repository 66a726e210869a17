/*
 * grant.h
 *     Lends a node the jobs that it is its turn to have.
 */
#ifndef FAIRSCHED_GRANT_H
#define FAIRSCHED_GRANT_H

#include "engine/leasing/lend.h"
#include "engine/leasing/obstacle.h"
#include "engine/leasing/source.h"
#include "shared/visit.h"

/* A node's request at one queue. */
typedef struct Asking
{
	const char *queue;
	bool		heard; /* the policy has counted the request */

	/* How the last look for work ended. */
	Obstacle	obstacle;
	SeatRef		seat;
	uint32		changes;   /* of the board, before the look */
	TimestampTz retry_at;  /* when time alone may remove the obstacle */
	TimestampTz backup_at; /* when there may be a straggler for it */
} Asking;

/* A queue with backups, in which the node has found no job. */
typedef struct IdleQueue
{
	Asking		*asking;
	const Queue *queue;
} IdleQueue;

/* One look for work, at each of a request's queues in turn. */
typedef struct Grant
{
	Lending		lending;
	int			max_jobs;
	TimestampTz now;
	bool		node_locked;
	bool		has_other_seats;
	List	   *idle_queues;
} Grant;

static inline bool
grant_is_idle(Obstacle obstacle)
{
	return obstacle == OBSTACLE_NO_JOBS || obstacle == OBSTACLE_BARRED;
}

extern int			grant_wanted(const Grant *grant, const TurnAsker *asker);
extern TurnDecision grant_decide(Visit *visit, JobSource *source, const TurnAsker *asker,
								 TimestampTz ready_since, TimestampTz now);
extern void			grant_from_queue(Grant *grant, Asking *asking, const Queue *queue);
extern void			grant_finish(Grant *grant);

#endif
