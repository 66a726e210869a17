/*
 * lease_row.h
 *     Where the rows of recent leases are.
 */
#ifndef FAIRSCHED_LEASE_ROW_H
#define FAIRSCHED_LEASE_ROW_H

#include "storage/itemptr.h"

extern void			   lease_row_remember(int64 job_id, ItemPointerData row);
extern ItemPointerData lease_row_recall(int64 job_id);

#endif
