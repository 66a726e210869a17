/*
 * submission.h
 *     The arguments of submit_job and submit_jobs.
 */
#ifndef FAIRSCHED_SUBMISSION_H
#define FAIRSCHED_SUBMISSION_H

#include "clock.h"

/* An option that is zero was not given. */
typedef struct Submission
{
	const Datum	 *payloads;
	int			  count;
	const char	 *queue;
	const char	 *project;
	int32		  priority;
	double		  cost;
	TimestampTz	  run_at;
	const char	 *stream;
	Duration	  lease_duration;
	int32		  max_attempts;
	int32		  quorum;
	const char	 *idempotency_key; /* for a single job */
	int64		  first_index;	   /* -1 if not given */
	const double *costs;		   /* one for each payload, in place of cost */
	TimestampTz	  expires_at;
	Duration	  max_runtime;
	const int64	 *after_jobs; /* as given, in order; not NULL for an empty array */
	int			  after_jobs_count;
	const char	 *after_stream;
	bool		  with_inputs;
} Submission;

#endif
