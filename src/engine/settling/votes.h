/*
 * votes.h
 *     The answers to a job whose answers must agree.
 */
#ifndef FAIRSCHED_VOTES_H
#define FAIRSCHED_VOTES_H

#include "store/answer.h"
#include "store/job.h"

typedef struct Votes
{
	List		 *answers;
	const Answer *leader;	/* the earliest of the largest camp; NULL if there is no answer */
	int			  agreeing; /* the size of that camp */
} Votes;

extern Votes	   votes_count(const Job *job);
extern TimestampTz votes_last_cast(const Votes *votes);
extern List		  *votes_close(const Job *job, const Votes *votes, JobEnd state, List *verdicts);

#endif
