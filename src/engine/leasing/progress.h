/*
 * progress.h
 *     What a node saves of a job that it holds, and what it may read about its lease.
 */
#ifndef FAIRSCHED_PROGRESS_H
#define FAIRSCHED_PROGRESS_H

#include "utils/uuid.h"

#include "clock.h"

/* When it is saved, a part that is NULL stays as it was. */
typedef struct Progress
{
	NullableDatum fraction; /* float8 */
	Datum		  checkpoint;
} Progress;

typedef struct LeaseDetails
{
	const char *project;
	Progress	progress;
	Datum		inputs;
	TimestampTz ends_at;
} LeaseDetails;

extern bool progress_save(const pg_uuid_t *lease_id, Progress progress);
extern bool progress_read(const pg_uuid_t *lease_id, LeaseDetails *details);

#endif
