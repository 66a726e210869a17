/*
 * answer.h
 *     Answers that wait for a quorum, and verdicts that wait for a node's lock.
 */
#ifndef FAIRSCHED_ANSWER_H
#define FAIRSCHED_ANSWER_H

#include "store/lease.h"

/* Guarded by its job's row lock. */
typedef struct Answer
{
	ItemPointerData tid;
	int64			job_id;
	int64			assignment_id;
	int32			node_key;
	const char	   *account;
	Datum			result;
	TimestampTz		answered_at;
	bool			spot_checked;
} Answer;

typedef struct Verdict
{
	ItemPointerData tid;
	int64			assignment_id;
	Outcome			outcome;
	const char	   *node_id;
	int32			node_key;
} Verdict;

extern void	 answer_insert(const Lease *lease, Datum result, bool spot_checked);
extern List *answer_list(int64 job_id);
extern List *answer_walk_spot_checked(Walk *walk);
extern void	 answer_delete(const Answer *answer);

extern void	 answer_defer_verdict(Verdict *verdict);
extern List *answer_walk_verdicts(Walk *walk);
extern bool	 answer_any_may_need_sweeping(void);
extern bool	 answer_take_verdict(const Verdict *verdict);

#endif
