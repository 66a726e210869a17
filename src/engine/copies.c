/*
 * copies.c
 *     Puts copies of jobs in a queue, and takes them out.
 *
 * A job keeps its place for life, so whatever comes back goes ahead of newer
 * jobs, and a job's copies can always be found by its row.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "engine/copies.h"
#include "store/store.h"

static Copy *
copies_make(const Job *job, int32 number, int32 queue_key, TimestampTz ready_at)
{
	Copy *copy = palloc(sizeof(Copy));

	*copy = (Copy){.queue_key = queue_key,
				   .project_key = job->project_key,
				   .copy = number,
				   .place = job->place,
				   .job_id = job->job_id,
				   .ready_at = ready_at};
	return copy;
}

static void
copies_insert(const List *copies, TimestampTz ready_at, TimestampTz now)
{
	copy_insert_all(ready_at > now ? COPY_SCHEDULED : COPY_READY, copies);
}

/* For jobs that have just been stored, with their copies counted already. */
void
copies_add_first(const List *jobs, int32 queue_key, TimestampTz ready_at, TimestampTz now)
{
	List	 *copies = NIL;
	ListCell *cell;

	foreach(cell, jobs)
	{
		const Job *job = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		for (int32 number = 0; number < job->copies; number++)
		{
			Copy *copy = copies_make(job, number, queue_key, ready_at);

			copy->record = job->tid;
			copies = lappend(copies, copy);
		}
	}
	copies_insert(copies, ready_at, now);
}

/* The caller must store the job, which counts its copies. */
void
copies_add(Job *job, int32 queue_key, int count, TimestampTz ready_at, TimestampTz now)
{
	List *copies = NIL;

	for (int i = 0; i < count; i++)
		copies = lappend(copies, copies_make(job, job->copies++, queue_key, ready_at));
	copies_insert(copies, ready_at, now);
}

List *
copies_list(CopyState state, int32 queue_key, const Job *job)
{
	return copy_list(state, queue_key, job->project_key, (Position){job->place, job->job_id});
}

/* A job's copies that wait to be leased. */
int
copies_count(int32 queue_key, const Job *job)
{
	return list_length(copies_list(COPY_SCHEDULED, queue_key, job)) +
		   list_length(copies_list(COPY_READY, queue_key, job));
}

/* Deletes those copies, and returns how many it got. */
int
copies_withdraw(int32 queue_key, const Job *job, LockWaitPolicy wait)
{
	int withdrawn = 0;

	for (CopyState state = COPY_SCHEDULED; state <= COPY_READY; state++)
	{
		List	 *copies = copies_list(state, queue_key, job);
		ListCell *cell;

		foreach(cell, copies)
			withdrawn += copy_delete(state, lfirst(cell), wait);
	}
	return withdrawn;
}

/*
 * As copies_withdraw(), but leaves none.  With the job locked, only a single copy
 * can be leased meanwhile.  But any copy may become ready between the reads of
 * the two tables.
 */
Withdrawn
copies_withdraw_all(int32 queue_key, const Job *job)
{
	Withdrawn withdrawn = {0, CLOCK_NEVER};

	Assert(job_is_locked(job));
	do
	{
		for (CopyState state = COPY_SCHEDULED; state <= COPY_READY; state++)
		{
			List	 *copies = copies_list(state, queue_key, job);
			ListCell *cell;

			foreach(cell, copies)
			{
				const Copy *copy = lfirst(cell);

				if (!copy_delete(state, copy, LockWaitBlock))
					continue;
				withdrawn.count++;
				withdrawn.ready_at = Min(withdrawn.ready_at, copy->ready_at);
			}
		}
		store_refresh();
	} while (copies_count(queue_key, job) > 0);
	return withdrawn;
}
