/*
 * lend.h
 *     Turns a job that has been claimed into a lease.
 */
#ifndef FAIRSCHED_LEND_H
#define FAIRSCHED_LEND_H

#include "engine/leasing/reader.h"
#include "policy/turn.h"
#include "store/lease.h"

/* A lease, with what the node needs to know of its job. */
typedef struct LeasedJob
{
	Lease lease;
	Job	 *job;
} LeasedJob;

/* The jobs that one request has been lent so far. */
typedef struct Lending
{
	NodeRow *node;
	LeafAsk *leaf;		/* as in the Request */
	List	*leased;	/* of LeasedJob */
	List	*unwritten; /* of their leases */
} Lending;

/* Why a job went to the node. */
typedef struct Grounds
{
	const TurnAsker *asker;
	const Turn		*turn;
	GrantReason		 reason;
	bool			 held_for_busy;
} Grounds;

extern void lend_job(Lending *lending, const Queue *queue, Offer *offer, Grounds grounds, TimestampTz now);
extern void lend_finish(Lending *lending);

#endif
