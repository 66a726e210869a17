/*
 * copies.c
 *     Puts copies of jobs in a queue, and makes scheduled ones ready.
 *
 * A job keeps its place for life, so whatever comes back goes ahead of newer
 * jobs, and a job's copies can always be found by its row.
 */
#include "postgres.h"

#include "engine/copies.h"

/* Appends to the list.  The caller must store the job, which counts its copies. */
List *
copies_make(List *copies, Job *job, int32 queue_key, int count, TimestampTz ready_at)
{
	for (int i = 0; i < count; i++)
	{
		Copy *copy = palloc(sizeof(Copy));

		*copy = (Copy){.queue_key = queue_key,
					   .copy = job->copies++,
					   .place = job->place,
					   .job_id = job->job_id,
					   .ready_at = ready_at};
		copies = lappend(copies, copy);
	}
	return copies;
}

void
copies_insert(const List *copies, TimestampTz ready_at, TimestampTz now)
{
	copy_insert_all(ready_at > now ? COPY_SCHEDULED : COPY_READY, copies);
}

void
copies_add(Job *job, int32 queue_key, int count, TimestampTz ready_at, TimestampTz now)
{
	copies_insert(copies_make(NIL, job, queue_key, count, ready_at), ready_at, now);
}

/* A job's copies that wait to be leased. */
int
copies_count(int32 queue_key, Position job)
{
	return list_length(copy_list(COPY_SCHEDULED, queue_key, job)) +
		   list_length(copy_list(COPY_READY, queue_key, job));
}

/* Deletes those copies, and returns how many it got. */
int
copies_withdraw(int32 queue_key, Position job, LockWaitPolicy wait)
{
	int withdrawn = 0;

	for (CopyState state = COPY_SCHEDULED; state <= COPY_READY; state++)
	{
		List	 *copies = copy_list(state, queue_key, job);
		ListCell *cell;

		foreach(cell, copies)
			withdrawn += copy_delete(state, lfirst(cell), wait);
	}
	return withdrawn;
}

Promotion
copies_promote(int32 queue_key, int limit, TimestampTz now)
{
	Promotion promotion = {0, BACKLOG_END, CLOCK_NEVER};
	List	 *promoted = NIL;
	RowScan	  scan;
	Copy	  copy;

	copy_scan_scheduled(&scan, queue_key);
	while (promotion.count < limit && scan_next(&scan, &copy))
	{
		promotion.next_due = Min(promotion.next_due, copy.ready_at);
		if (copy.ready_at > now)
			break;
		if (scan.doomed || !copy_delete(COPY_SCHEDULED, &copy, LockWaitSkip))
			continue;
		promoted = lappend(promoted, memcpy(palloc(sizeof(Copy)), &copy, sizeof(Copy)));
		promotion.lowest = backlog_earlier(promotion.lowest, (Position){copy.place, copy.job_id});
		promotion.count++;
	}
	scan_end(&scan);
	copy_insert_all(COPY_READY, promoted);
	return promotion;
}
