/*
 * finish.h
 *     The one place where a job completes, fails or is cancelled.
 */
#ifndef FAIRSCHED_FINISH_H
#define FAIRSCHED_FINISH_H

#include "engine/settling/votes.h"

extern JobResult *finish_result_of(const Lease *lease, Datum result);
extern void		  finish_all(const List *results);
extern void		  finish_job(Job *job, JobEnd state, const Votes *votes, TimestampTz now, Verdicts *verdicts);

#endif
