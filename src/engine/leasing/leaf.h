/*
 * leaf.h
 *     How a leaf's request for work differs from that of a node.
 */
#ifndef FAIRSCHED_LEAF_H
#define FAIRSCHED_LEAF_H

#include "policy/turn.h"
#include "store/job.h"
#include "store/lease.h"
#include "store/queue.h"

/* What a leaf says of its nodes at one queue, in place of a declared capacity and slots. */
typedef struct LeafAsk
{
	double weight;
	int32  accounts; /* the largest quorum that it can meet */
	List  *shunned;	 /* the names of the projects of which it wants no more */

	/* Each job that it is lent reduces these. */
	int32 wanted;
	int64 bytes_left;

	bool has_inputs;	/* some job that it has been lent does */
	bool has_too_large; /* one of them may be too large to send */
} LeafAsk;

extern void leaf_describe(const LeafAsk *leaf, TurnAsker *asker);
extern bool leaf_shuns(const LeafAsk *leaf, const char *project);
extern bool leaf_may_have(const LeafAsk *leaf, const Queue *queue, const Job *job, Duration waited);
extern void leaf_take(LeafAsk *leaf, const Queue *queue, const Job *job, Lease *lease);

#endif
