/*
 * submit.h
 *     New jobs.
 */
#ifndef FAIRSCHED_SUBMIT_H
#define FAIRSCHED_SUBMIT_H

#include "engine/submitting/submission.h"

typedef struct Receipt
{
	int64 job_id;		/* 0 if it was sent before, and has been trimmed */
	int64 stream_index; /* -1 outside a stream */
} Receipt;

extern Receipt *submit_jobs(const Submission *submission);

#endif
