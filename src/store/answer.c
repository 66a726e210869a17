/*
 * answer.c
 *     Answers that wait for a quorum.
 */
#include "postgres.h"

#include "store/answer.h"
#include "store/row.h"
#include "store/table.h"

#define SPOT_CHECKED_BY_TIME 1

static const Column answer_columns[] = {
	COLUMN(Answer, job_id, INT8),
	COLUMN(Answer, assignment_id, INT8),
	COLUMN(Answer, node_key, INT4),
	COLUMN(Answer, account, TEXT),
	COLUMN(Answer, result, JSONB),
	COLUMN(Answer, answered_at, TIMESTAMP),
	COLUMN(Answer, spot_checked, BOOL),
	COLUMN(Answer, digest, UUID),
	COLUMN_OR_NULL(Answer, tolerance, FLOAT8),
	COLUMN_OR_NULL(Answer, camp, UUID),
};

static Table job_answers =
	TABLE("job_answers", Answer, answer_columns, "job_answers_pkey", "job_answers_spot_checked");

void
answer_insert(const Lease *lease, Datum result, pg_uuid_t digest, double tolerance, bool spot_checked)
{
	Answer answer = {.job_id = lease->job_id,
					 .assignment_id = lease->assignment_id,
					 .node_key = lease->node_key,
					 .account = lease->account,
					 .result = result,
					 .answered_at = lease->ended_at,
					 .spot_checked = spot_checked,
					 .digest = digest,
					 .tolerance = tolerance};

	row_insert(&job_answers, &answer);
	gaps_note_entry(GAPS_SPOT_CHECKS, answer.answered_at);
}

List *
answer_list(int64 job_id)
{
	return scan_jobs(&job_answers, &job_id, 1);
}

List *
answer_walk_spot_checked(Walk *walk)
{
	return walk_rows(walk, &job_answers, SPOT_CHECKED_BY_TIME, GAPS_SPOT_CHECKS);
}

bool
answer_any_may_be_spot_checked(void)
{
	return walk_may_find_any(&job_answers, SPOT_CHECKED_BY_TIME);
}

void
answer_update(Answer *answer)
{
	row_update(&job_answers, answer);
	gaps_note_entry(GAPS_SPOT_CHECKS, answer->answered_at);
}

void
answer_delete(const Answer *answer)
{
	row_delete(&job_answers, answer, LockWaitBlock);
}
