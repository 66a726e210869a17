/*
 * reuse.h
 *     Lets new rows have the room of deleted ones, without waiting for a vacuum.  Private to the store.
 */
#ifndef FAIRSCHED_REUSE_H
#define FAIRSCHED_REUSE_H

#include "store/table.h"

#define REUSE_PAGES 32

/* The pages of one table that this backend has lately emptied.  They are only hints.  All zeros is none. */
typedef struct Reuse
{
	BlockNumber pages[REUSE_PAGES]; /* a ring */
	uint32		noted;
	uint32		offered;
	BlockNumber last; /* of the latest deletion */
	int			run;  /* of deletions there */
} Reuse;

extern void reuse_note_deletion(Reuse *reuse, ItemPointerData tid);
extern void reuse_offer_room(Reuse *reuse, Table *table);

#endif
