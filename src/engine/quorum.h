/*
 * quorum.h
 *     Two questions about a job, which are easily taken for one.
 *
 * The first is about its copies and the second about its answers.  Ask the one
 * that you mean, since a quorum gives a job both and a backup only the first.
 */
#ifndef FAIRSCHED_QUORUM_H
#define FAIRSCHED_QUORUM_H

#include "store/job.h"

/*
 * May more than one copy be queued or leased at once?  Then each goes to another
 * account, and lending or replacing one takes the job's lock and counts the rest.
 */
static inline bool
job_has_several_copies(const Job *job)
{
	return job->quorum > 1 || job->raced;
}

/* Must its answers agree?  Then each is kept as a vote.  Otherwise the first result stands. */
static inline bool
job_needs_agreement(const Job *job)
{
	return job->quorum > 1;
}

#endif
