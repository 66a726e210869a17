/*
 * step.c
 *     The table "dependency_steps".
 */
#include "postgres.h"

#include "store/catalog.h"
#include "store/row.h"
#include "store/step.h"
#include "store/table.h"

static const char *const kind_names[] = {"examine", "announce", "tell",	   "release", "move",
										 "follow",	"break",	"collect", NULL};

static const Column columns[] = {
	COLUMN(Step, step_id, INT8),
	COLUMN(Step, barrier_id, INT8),
	COLUMN(Step, target, INT8),
	COLUMN_OF(Step, kind, kind_names),
};

static Table	steps = TABLE("dependency_steps", Step, columns, "dependency_steps_pkey");
static Sequence step_ids = {"dependency_step_ids"};

/* Puts it behind all the others. */
void
step_post(StepKind kind, int64 barrier_id, int64 target)
{
	Step step = {
		.step_id = catalog_next_value(&step_ids), .barrier_id = barrier_id, .target = target, .kind = kind};

	row_insert(&steps, &step);
	gaps_note_entry(GAPS_STEPS, step.step_id);
}

List *
step_walk(Walk *walk)
{
	return walk_rows(walk, &steps, 0, GAPS_STEPS);
}

bool
step_try_lock(Step *step)
{
	return row_lock(&steps, step, LockWaitSkip);
}

void
step_delete(const Step *step)
{
	Assert(row_is_locked(&steps, step));
	row_delete(&steps, step, LockWaitBlock);
}

bool
step_any_may_exist(void)
{
	return walk_may_find_any(&steps, 0);
}
