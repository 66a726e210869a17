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
	uint32		  turnstile; /* of their stream, or of the one job */
	bool		  contested; /* some copy was not in its queue */
	int			  cancelled;
} Cancellation;

extern void cancel_add(Cancellation *cancellation, const Job *job);
extern void cancel_run(Cancellation *cancellation);
extern bool cancel_job(int64 job_id);

#endif
