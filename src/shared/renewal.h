/*
 * renewal.h
 *     The heartbeats that no row records, and the timers that notice when they stop.
 */
#ifndef FAIRSCHED_RENEWAL_H
#define FAIRSCHED_RENEWAL_H

#include "nodes/pg_list.h"
#include "storage/itemptr.h"

#include "clock.h"
#include "shared/ids.h"

/* A node's renewal, as it was read.  All zeros if the node has none. */
typedef struct RenewalRef
{
	uint32			index;
	uint32			marks;
	ItemPointerData lease_row;	/* a guess at the address of its only lease */
	TimestampTz		renewed_at; /* 0 for never */
} RenewalRef;

/* When the sweeper must look at a node's leases: whichever of the two comes first. */
typedef struct RenewalTimer
{
	TimestampTz at;
	Duration	after_renewal;
} RenewalTimer;

#define RENEWAL_NO_TIMER ((RenewalTimer){CLOCK_NEVER, CLOCK_NEVER})

/* A timer that has run out. */
typedef struct RenewalAlarm
{
	uint32			index;
	uint32			timers_set; /* in its block, by then */
	int32			node_key;
	ItemPointerData node_row; /* a guess */
	TimestampTz		renewed_at;
} RenewalAlarm;

/* A renewal that this transaction has made. */
typedef struct OwnRenewal
{
	uint32			 index;
	int32			 node_key;
	TimestampTz		 before;
	TimestampTz		 after;
	SubTransactionId subtransaction;
} OwnRenewal;

/* For memory.c. */
extern Size renewal_size(void);
extern void renewal_initialise(void);

/* For the roster, which holds the entry's lock. */
extern void		  renewal_open(uint32 index);
extern bool		  renewal_close(uint32 index, bool even_if_needed);
extern RenewalRef renewal_read(uint32 index);
extern RenewalRef renewal_mark(uint32 index);
extern void		  renewal_prefetch(uint32 index);

/* For a heartbeat and its transaction. */
extern bool		   renewal_publish(const RenewalRef *seen, int32 node_key, TimestampTz now, Duration longest);
extern const List *renewal_own(void);
extern void		   renewal_withdraw(SubTransactionId since);
extern void		   renewal_keep(void);

/* For the sweeper. */
extern bool renewal_set_timer(const RenewalRef *seen, RenewalTimer timer);
extern bool renewal_next_alarm(InstanceId instance, uint32 from, TimestampTz now, RenewalAlarm *alarm);
extern void renewal_reset_timer(const RenewalAlarm *alarm, RenewalTimer timer);
extern void renewal_rewind(void);

#endif
