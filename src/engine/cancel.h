/*
 * cancel.h
 *     Takes jobs back from wherever they are.
 */
#ifndef FAIRSCHED_CANCEL_H
#define FAIRSCHED_CANCEL_H

#include "store/job.h"

/* Initialise the context alone. */
typedef struct Cancellation
{
	MemoryContext context;
	List		 *targets;
	int			  cancelled;
} Cancellation;

extern void cancel_add(Cancellation *cancellation, const Job *job);
extern void cancel_run(Cancellation *cancellation);
extern bool cancel_job(int64 job_id);

#endif
