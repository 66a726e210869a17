/*
 * dispute.h
 *     The answers that are kept after a job has finished, because they disagreed.
 *
 * They are changed under the job's row lock, and deleted with the job.
 */
#ifndef FAIRSCHED_DISPUTE_H
#define FAIRSCHED_DISPUTE_H

#include "store/lease.h"

extern void dispute_insert(const Lease *lease, Datum result);
extern bool dispute_exists(int64 job_id);
extern void dispute_note_rejection(int64 job_id);
extern void dispute_delete(int64 job_id);

#endif
