/*
 * verdicts.h
 *     Tells nodes what other parties' calls have made of their leases.
 */
#ifndef FAIRSCHED_VERDICTS_H
#define FAIRSCHED_VERDICTS_H

#include "store/lease.h"

/* Those of one call.  Initialise the context alone, to one that lasts until they are delivered. */
typedef struct Verdicts
{
	MemoryContext context;
	List		 *list;
} Verdicts;

extern void verdicts_add(Verdicts *verdicts, const Lease *lease);
extern void verdicts_deliver(Verdicts *verdicts);
extern void verdicts_deliver_deferred(List *deferred);

#endif
