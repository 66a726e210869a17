/*
 * grant.h
 *     Lends a node the jobs that it is its turn to have.
 */
#ifndef FAIRSCHED_GRANT_H
#define FAIRSCHED_GRANT_H

#include "engine/leasing/obstacle.h"
#include "policy/turn.h"
#include "shared/roster.h"
#include "store/job.h"
#include "store/lease.h"

/* A lease, with what the node needs to know of its job. */
typedef struct LeasedJob
{
	Lease lease;
	Job	 *job;
} LeasedJob;

/* A node's request at one queue. */
typedef struct Asking
{
	const char *queue;
	bool		heard; /* the policy has counted the request */

	/* How the last look for work ended. */
	Obstacle	obstacle;
	SeatRef		seat;
	uint32		changes;  /* of the board, before the look */
	TimestampTz retry_at; /* when time alone may remove the obstacle */
} Asking;

/* One look for work, at each of a request's queues in turn. */
typedef struct Grant
{
	NodeRow	   *node;
	int			max_jobs;
	TimestampTz now;
	bool		node_locked;
	List	   *leased;
	List	   *unwritten; /* of their leases */
	bool		has_other_seats;
} Grant;

extern int	grant_wanted(const Grant *grant, const TurnAsker *asker);
extern void grant_from_queue(Grant *grant, Asking *asking);
extern void grant_finish(Grant *grant);

#endif
