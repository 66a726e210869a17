/*
 * deadline.h
 *     When a lease may be reclaimed, which its row does not always say.
 */
#ifndef FAIRSCHED_DEADLINE_H
#define FAIRSCHED_DEADLINE_H

#include "shared/instance.h"
#include "shared/renewal.h"
#include "store/lease.h"

/* What shared memory adds to the rows of one node's leases. */
typedef struct DeadlineFacts
{
	Outages		outages;
	TimestampTz renewed_at; /* 0 for never */
} DeadlineFacts;

extern DeadlineFacts deadline_facts(const char *node_id, int32 node_key);
extern DeadlineFacts deadline_fix(const Lease *lease);
extern bool			 deadline_follows_renewals(const Lease *lease);
extern TimestampTz	 deadline_given(const Lease *lease, DeadlineFacts facts);
extern TimestampTz	 deadline_promise(const Lease *lease, DeadlineFacts facts);
extern TimestampTz	 deadline_of(const Lease *lease);
extern RenewalTimer	 deadline_timer(const Lease *lease, DeadlineFacts facts);
extern bool			 deadline_write(Lease *lease, TimestampTz deadline, TimestampTz now);

#endif
