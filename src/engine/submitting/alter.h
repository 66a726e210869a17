/*
 * alter.h
 *     Moves a job that is still waiting to another place or time.
 */
#ifndef FAIRSCHED_ALTER_H
#define FAIRSCHED_ALTER_H

#include "clock.h"

typedef struct Alteration
{
	int64		job_id;
	bool		sets_priority;
	int32		priority;
	bool		sets_run_at;
	TimestampTz run_at;
} Alteration;

extern bool alter_job(const Alteration *alteration);

#endif
