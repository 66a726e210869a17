/*
 * copies.h
 *     Puts copies of jobs in a queue, and takes them out.
 */
#ifndef FAIRSCHED_COPIES_H
#define FAIRSCHED_COPIES_H

#include "store/copy.h"
#include "store/job.h"

typedef struct Withdrawn
{
	int			count;
	TimestampTz ready_at; /* the earliest */
} Withdrawn;

extern void		 copies_add_first(const List *jobs, int32 queue_key, TimestampTz ready_at, TimestampTz now);
extern void		 copies_add(Job *job, int32 queue_key, int count, TimestampTz ready_at, TimestampTz now);
extern int		 copies_count(int32 queue_key, const Job *job);
extern int		 copies_withdraw(int32 queue_key, const Job *job, LockWaitPolicy wait);
extern Withdrawn copies_withdraw_all(int32 queue_key, const Job *job);
extern List		*copies_list(CopyState state, int32 queue_key, const Job *job);

#endif
