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

	/* The answer. */
	bool		accepted;
	const char *reason;
} Reply;

extern void reply_end_leases(Reply *replies, int count, Outcome outcome);

#endif
