/*
 * deferred.c
 *     Changes to jobs and nodes whose rows could not be locked at the time.
 */
#include "postgres.h"

#include "store/deferred.h"
#include "store/row.h"
#include "store/sift.h"
#include "store/table.h"

static const Column verdict_columns[] = {
	COLUMN(Verdict, assignment_id, INT8),
	COLUMN_OF(Verdict, outcome, lease_outcome_names),
	COLUMN(Verdict, node_id, TEXT),
	COLUMN(Verdict, node_key, INT4),
};

static const Column ending_columns[] = {
	COLUMN(Lease, job_id, INT8),
	COLUMN(Lease, assignment_id, INT8),
	COLUMN(Lease, ended_at, TIMESTAMP),
	COLUMN(Lease, node_key, INT4),
	COLUMN_OF(Lease, outcome, lease_outcome_names),
	COLUMN(Lease, queue, TEXT),
	COLUMN(Lease, error, TEXT),
	COLUMN(Lease, claim_account, TEXT),
};

static Table verdicts = TABLE("deferred_verdicts", Verdict, verdict_columns, "deferred_verdicts_pkey");
static Table endings = TABLE("deferred_endings", Lease, ending_columns, "deferred_endings_pkey");

void
deferred_insert_verdict(Verdict *verdict)
{
	row_insert(&verdicts, verdict);
	gaps_note_entry(GAPS_VERDICTS, verdict->assignment_id);
}

List *
deferred_walk_verdicts(Walk *walk)
{
	return walk_rows(walk, &verdicts, 0, GAPS_VERDICTS);
}

/* Goes by its key, since it may have been rolled back.  Returns false if it is gone, or another is taking it. */
bool
deferred_take_verdict(const Verdict *verdict)
{
	ScanKeyData keys[] = {scan_key_int8(1, BTEqualStrategyNumber, verdict->assignment_id),
						  scan_key_text(2, lease_outcome_names[verdict->outcome])};
	Verdict		stored;

	return scan_first(&verdicts, 0, keys, lengthof(keys), &stored) &&
		   row_delete(&verdicts, &stored, LockWaitSkip);
}

void
deferred_insert_ending(Lease *lease)
{
	row_insert(&endings, lease);
	gaps_note_entry(GAPS_ENDINGS, lease->job_id);
}

List *
deferred_walk_endings(Walk *walk)
{
	return walk_rows(walk, &endings, 0, GAPS_ENDINGS);
}

List *
deferred_endings_of_job(int64 job_id)
{
	return scan_jobs(&endings, &job_id, 1);
}

List *
deferred_list_endings(void)
{
	return scan_list(&endings, 0, NULL, 0, PG_INT32_MAX);
}

bool
deferred_has_ending_in(const char *queue)
{
	return sift_has_text(&endings, "queue", queue);
}

void
deferred_delete_ending(const Lease *ending)
{
	row_delete(&endings, ending, LockWaitBlock);
}

bool
deferred_any_may_exist(void)
{
	return walk_may_find_any(&endings, 0) || walk_may_find_any(&verdicts, 0);
}
