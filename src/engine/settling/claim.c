/*
 * claim.c
 *     A node's claim that a job can never succeed, because its input is at fault.
 *
 * The first claim is kept in the job's row.  Another account then upholds it by making
 * it too, or disproves it by completing the job.
 */
#include "postgres.h"

#include "engine/queues.h"
#include "engine/settling/claim.h"
#include "shared/board.h"
#include "shared/juries.h"
#include "shared/seat.h"
#include "store/node.h"

/* In a larger account, the other nodes are taken for strangers, and the job is merely retried. */
#define MAX_KIN 64

/* Is any account about, other than the one that has made the job's claim? */
bool
claim_may_be_checked(const Job *job, TimestampTz now)
{
	const Queue *queue;
	int32		 keys[MAX_KIN + 1] = {job->claim_node_key};
	int			 count = 1;
	List		*kin;
	ListCell	*cell;

	Assert(job->claims > 0);
	if (juries_find((Venue){job->queue, job->project_key}, job->claim_account, now).others_tried)
		return true;

	queue = queues_fetch(job->queue);
	kin = node_list_of_account(job->claim_account, MAX_KIN);
	foreach(cell, kin)
		keys[count++] = ((const NodeRow *) lfirst(cell))->node_key;
	return seat_others_heard(board_find(queue->queue_key), keys, count,
							 now - clock_micros(queue->policy.offline_after));
}

/* Adds a failed lease's claim, if it made one, to the job in memory.  A node that changes its account is still the same node. */
void
claim_note(Job *job, const Lease *ended)
{
	if (ended->claim_account == NULL)
		return;
	if (job->claims == 0)
	{
		job->claims = 1;
		job->claim_account = ended->claim_account;
		job->claim_node_key = ended->node_key;
	}
	if ((ended->node_key != job->claim_node_key && strcmp(ended->claim_account, job->claim_account) != 0) ||
		!claim_may_be_checked(job, ended->ended_at))
		job->claims = CLAIM_UPHELD;
}

/* The job has completed, so whoever said that it could not has failed it. */
static void
claim_punish(const Job *job, Verdicts *verdicts)
{
	List *log;

	if (juries_find((Venue){job->queue, job->project_key}, job->claim_account, GetCurrentTimestamp())
			.convinced)
		return;

	log = lease_log_of_job(job->job_id);
	for (int i = list_length(log) - 1; i >= 0; i--)
	{
		const Lease *lease = list_nth(log, i);

		if (lease->node_key == job->claim_node_key && lease->outcome == OUTCOME_FAILED)
		{
			verdicts_add(verdicts, lease);
			return;
		}
	}
}

/* For a job that a quorum has completed. */
void
claim_check_quorum(const Job *job, Verdicts *verdicts)
{
	if (job->claims > 0)
		claim_punish(job, verdicts);
}

/* For a lease that completes its job by itself.  Only a retry has to read the job's row. */
void
claim_check_success(const Lease *lease, Verdicts *verdicts)
{
	Job job;

	if (lease->attempt > 1 && job_find(lease->job_id, &job) && job.claims > 0 &&
		job.claim_node_key != lease->node_key)
		claim_punish(&job, verdicts);
}
