/*
 * answer.c
 *     Answers that wait for a quorum, and verdicts that wait for a node's lock.
 */
#include "postgres.h"

#include "store/answer.h"
#include "store/row.h"
#include "store/table.h"

#define SPOT_CHECKED_BY_TIME 1

static const Column answer_columns[] = {
	COLUMN(Answer, job_id, INT8),		COLUMN(Answer, assignment_id, INT8),
	COLUMN(Answer, node_key, INT4),		COLUMN(Answer, account, TEXT),
	COLUMN(Answer, result, JSONB),		COLUMN(Answer, answered_at, TIMESTAMP),
	COLUMN(Answer, spot_checked, BOOL),
};

static const Column verdict_columns[] = {
	COLUMN(Verdict, assignment_id, INT8),
	COLUMN_OF(Verdict, outcome, lease_outcome_names),
	COLUMN(Verdict, node_id, TEXT),
	COLUMN(Verdict, node_key, INT4),
};

static Table job_answers =
	TABLE("job_answers", Answer, answer_columns, "job_answers_pkey", "job_answers_spot_checked");
static Table deferred_verdicts =
	TABLE("deferred_verdicts", Verdict, verdict_columns, "deferred_verdicts_pkey");

void
answer_insert(const Lease *lease, Datum result, bool spot_checked)
{
	Answer answer = {.job_id = lease->job_id,
					 .assignment_id = lease->assignment_id,
					 .node_key = lease->node_key,
					 .account = lease->account,
					 .result = result,
					 .answered_at = lease->ended_at,
					 .spot_checked = spot_checked};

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

void
answer_delete(const Answer *answer)
{
	row_delete(&job_answers, answer, LockWaitBlock);
}

void
answer_defer_verdict(Verdict *verdict)
{
	row_insert(&deferred_verdicts, verdict);
	gaps_note_entry(GAPS_VERDICTS, verdict->assignment_id);
}

List *
answer_walk_verdicts(Walk *walk)
{
	return walk_rows(walk, &deferred_verdicts, 0, GAPS_VERDICTS);
}

bool
answer_any_may_need_sweeping(void)
{
	return walk_may_find_any(&deferred_verdicts, 0) || walk_may_find_any(&job_answers, SPOT_CHECKED_BY_TIME);
}

bool
answer_take_verdict(const Verdict *verdict)
{
	return row_delete(&deferred_verdicts, verdict, LockWaitSkip);
}
