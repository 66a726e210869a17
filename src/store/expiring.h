/*
 * expiring.h
 *     The jobs that have an expires_at, in the order of that time.
 *
 * Every unfinished job that has one has a row, and a finished job may.  The
 * sweeper deletes a finished job's row without the job's lock, so whoever makes
 * the job unfinished again replaces the row.
 */
#ifndef FAIRSCHED_EXPIRING_H
#define FAIRSCHED_EXPIRING_H

#include "nodes/lockoptions.h"

#include "clock.h"
#include "store/walk.h"

typedef struct Expiring
{
	ItemPointerData tid;
	int64			job_id;
	TimestampTz		expires_at;
} Expiring;

extern void	 expiring_insert(int64 job_id, TimestampTz expires_at);
extern List *expiring_walk(Walk *walk);
extern bool	 expiring_any_may_be_before(TimestampTz time);
extern void	 expiring_try_delete(const Expiring *expiring);
extern void	 expiring_delete_of_job(int64 job_id);

#endif
