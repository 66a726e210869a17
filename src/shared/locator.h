/*
 * locator.h
 *     Where the rows of recent leases are.
 */
#ifndef FAIRSCHED_LOCATOR_H
#define FAIRSCHED_LOCATOR_H

#include "storage/itemptr.h"

extern void			   locator_remember(int64 job_id, ItemPointerData row);
extern ItemPointerData locator_recall(int64 job_id);

#endif
