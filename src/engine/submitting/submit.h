/*
 * submit.h
 *     New jobs.
 */
#ifndef FAIRSCHED_SUBMIT_H
#define FAIRSCHED_SUBMIT_H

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
	const int64	 *after_jobs; /* as given, in order */
	int			  after_jobs_count;
	const char	 *after_stream;
	bool		  with_inputs;
} Submission;

typedef struct Receipt
{
	int64 job_id;		/* 0 if it was sent before, and has been trimmed */
	int64 stream_index; /* -1 outside a stream */
} Receipt;

extern Receipt *submit_jobs(const Submission *submission);

#endif
