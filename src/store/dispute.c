/*
 * dispute.c
 *     The answers that are kept after a job has finished, because they disagreed.
 */
#include "postgres.h"

#include "store/dispute.h"
#include "store/row.h"
#include "store/table.h"

typedef struct DisputedAnswer
{
	ItemPointerData tid;
	int64			job_id;
	int64			assignment_id;
	const char	   *node_id;
	const char	   *account;
	Outcome			outcome;
	Datum			result;
} DisputedAnswer;

static const Column columns[] = {
	COLUMN(DisputedAnswer, job_id, INT8),
	COLUMN(DisputedAnswer, assignment_id, INT8),
	COLUMN(DisputedAnswer, node_id, TEXT),
	COLUMN(DisputedAnswer, account, TEXT),
	COLUMN_OF(DisputedAnswer, outcome, lease_outcome_names),
	COLUMN(DisputedAnswer, result, JSONB),
};

static Table disputed_answers = TABLE("disputed_answers", DisputedAnswer, columns, "disputed_answers_pkey");

/* The lease has its final outcome. */
void
dispute_insert(const Lease *lease, Datum result)
{
	row_insert(&disputed_answers, &(DisputedAnswer){.job_id = lease->job_id,
													.assignment_id = lease->assignment_id,
													.node_id = lease->node_id,
													.account = lease->account,
													.outcome = lease->outcome,
													.result = result});
}

bool
dispute_exists(int64 job_id)
{
	return scan_job(&disputed_answers, job_id, NULL);
}

void
dispute_note_rejection(int64 job_id)
{
	List	 *answers = scan_jobs(&disputed_answers, &job_id, 1);
	ListCell *cell;

	foreach(cell, answers)
	{
		DisputedAnswer *answer = lfirst(cell);

		if (answer->outcome != OUTCOME_COMPLETED)
			continue;
		answer->outcome = OUTCOME_REJECTED;
		row_update(&disputed_answers, answer);
	}
}

void
dispute_delete(int64 job_id)
{
	List	 *answers = scan_jobs(&disputed_answers, &job_id, 1);
	ListCell *cell;

	foreach(cell, answers)
		row_delete(&disputed_answers, lfirst(cell), LockWaitBlock);
}
