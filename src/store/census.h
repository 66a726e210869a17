/*
 * census.h
 *     Counts open leases, those of unfinished transactions included.
 */
#ifndef FAIRSCHED_CENSUS_H
#define FAIRSCHED_CENSUS_H

#include "storage/block.h"

typedef struct Census
{
	int64		leases; /* that are open, or will be if other transactions end the wrong way */
	int64		ending; /* at least as many as would come back if this transaction rolled back */
	BlockNumber pages;	/* that were read */
} Census;

struct Table;

extern Census census_take(struct Table *open_leases, int32 project_key, int64 below_slot);

#endif
