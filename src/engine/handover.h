/*
 * handover.h
 *     Which checkpoint a job's next holder begins from.
 */
#ifndef FAIRSCHED_HANDOVER_H
#define FAIRSCHED_HANDOVER_H

#include "store/job.h"
#include "store/lease.h"

extern void handover_to_lease(const Job *job, Lease *lease);
extern void handover_note_failure(const Lease *lease);

#endif
