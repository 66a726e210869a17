/*
 * conduct.h
 *     What outcomes do to a node's reputation and health.
 */
#ifndef FAIRSCHED_CONDUCT_H
#define FAIRSCHED_CONDUCT_H

#include "store/answer.h"
#include "store/job.h"
#include "store/node.h"

/* The keys of the last nodes that a job defeated in one way. */
typedef struct Defeated
{
	const int32 *keys;
	int			 count;
} Defeated;

extern Defeated conduct_defeated(Datum array);
extern bool		conduct_includes(Defeated defeated, int32 node_key);
extern Datum	conduct_add_defeated(Datum array, int32 node_key);

/*
 * These change the node's row in memory.  The job is as it was before the lease ended.
 * They return true if the lease's project needs a review once the node is stored.
 */
extern bool conduct_answer(NodeRow *node, const Lease *lease);
extern bool conduct_failure(NodeRow *node, const Job *job, Lease *lease);
extern bool conduct_expiry(NodeRow *node, const Job *job, Lease *lease);

extern void conduct_blameless(const Lease *lease);
extern void conduct_verdict(NodeRow *node, Outcome outcome);

#endif
