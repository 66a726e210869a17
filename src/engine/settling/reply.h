/*
 * reply.h
 *     What nodes say about the leases that they hold.
 */
#ifndef FAIRSCHED_REPLY_H
#define FAIRSCHED_REPLY_H

#include "store/lease.h"

typedef struct Reply
{
	pg_uuid_t	lease_id;
	Datum		result;
	const char *error;
	bool		permanent;
	Duration	worked; /* from a leaf; as in Lease */

	/* The answer. */
	bool		accepted;
	const char *reason;
	bool		busy; /* for a leaf: the lease is still open, but locked */
} Reply;

extern void reply_end_leases(Reply *replies, int count, Outcome outcome);
extern void reply_end_for_leaf(int32 node_key, Reply *replies, int count, Outcome outcome);

#endif
