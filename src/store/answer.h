/*
 * answer.h
 *     Answers that wait for a quorum.
 */
#ifndef FAIRSCHED_ANSWER_H
#define FAIRSCHED_ANSWER_H

#include "store/lease.h"

/* Whoever ends the lease inserts it.  It is changed and deleted under its job's row lock. */
typedef struct Answer
{
	ItemPointerData tid;
	int64			job_id;
	int64			assignment_id;
	int32			node_key;
	const char	   *account;
	Datum			result; /* a large one is fetched only when it is used */
	TimestampTz		answered_at;
	bool			spot_checked;
	pg_uuid_t		digest; /* of the result; all zeros if the row has none */
	double			tolerance;
	pg_uuid_t		camp; /* see engine/settling/camps.c */
} Answer;

extern void	 answer_insert(const Lease *lease, Datum result, pg_uuid_t digest, double tolerance,
						   bool spot_checked);
extern List *answer_list(int64 job_id);
extern List *answer_walk_spot_checked(Walk *walk);
extern bool	 answer_any_may_be_spot_checked(void);
extern void	 answer_update(Answer *answer);
extern void	 answer_delete(const Answer *answer);

#endif
