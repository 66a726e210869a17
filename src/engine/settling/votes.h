/*
 * votes.h
 *     The answers to a job whose answers must agree.
 */
#ifndef FAIRSCHED_VOTES_H
#define FAIRSCHED_VOTES_H

#include "engine/settling/verdicts.h"
#include "store/answer.h"
#include "store/job.h"

typedef struct Votes
{
	List		 *answers;
	const Answer *leader;	/* the founder of the largest camp; NULL if there is no answer */
	int			  agreeing; /* the size of that camp */
} Votes;

extern void		   votes_cast(const Job *job, const Lease *lease, Datum result);
extern Votes	   votes_count(const Job *job);
extern TimestampTz votes_last_cast(const Votes *votes);
extern void		   votes_close(const Job *job, const Votes *votes, JobEnd state, Verdicts *verdicts);

#endif
