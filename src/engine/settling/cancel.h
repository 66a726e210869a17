/*
 * cancel.h
 *     Takes jobs back from wherever they are.
 */
#ifndef FAIRSCHED_CANCEL_H
#define FAIRSCHED_CANCEL_H

#include "engine/settling/verdicts.h"
#include "store/job.h"

typedef void (*JobVisitor)(Job *job, void *state);

/*
 * Reads the same jobs afresh each time, in the order of their ids, and frees what
 * each visit allocates.  It may leave out a job that is sure to stay finished.
 */
typedef void (*JobWalk)(const void *source, JobVisitor visit, void *state);

extern int64 cancel_jobs(JobWalk walk, const void *source, Verdicts *verdicts);
extern bool	 cancel_job(int64 job_id);
extern bool	 cancel_try(Job *job, const char *reason, Verdicts *verdicts);

#endif
