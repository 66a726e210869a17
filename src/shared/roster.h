/*
 * roster.h
 *     The nodes that this server has heard from, and their seats at queues.
 */
#ifndef FAIRSCHED_ROSTER_H
#define FAIRSCHED_ROSTER_H

#include "storage/itemptr.h"

#include "clock.h"
#include "shared/ids.h"
#include "shared/renewal.h"

/* Guesses at where a node is, before its row has been read.  Either may be invalid, or another node's. */
typedef struct Whereabouts
{
	ItemPointerData row;
	LineId			seat; /* its latest */
} Whereabouts;

extern void		   roster_prefetch(const char *node_id);
extern Whereabouts roster_recall(const char *node_id, bool to_renew);
extern void		   roster_remember_row(const char *node_id, int32 node_key, ItemPointerData row);

extern SeatRef	   roster_hear(const char *node_id, int32 node_key, ItemPointerData row, BoardId board,
							   TimestampTz now);
extern SeatRef	   roster_find_seat(const char *node_id, int32 node_key, BoardId board);
extern TimestampTz roster_last_seen(const char *node_id, int32 node_key);
extern void		   roster_step_out(const char *node_id, int32 node_key);
extern void		   roster_set_busy(const char *node_id, int32 node_key);
extern void		   roster_forget(const char *node_id, int32 node_key);
extern void		   roster_tidy(void);
extern int		   roster_seats_ever_used(void);

extern RenewalRef roster_read_renewal(const char *node_id, int32 node_key);
extern RenewalRef roster_make_renewal(const char *node_id, int32 node_key);
extern RenewalRef roster_mark_renewal(const char *node_id, int32 node_key);

#endif
