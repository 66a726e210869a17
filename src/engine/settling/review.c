/*
 * review.c
 *     Brings the tables into line with what the juries have found.
 *
 * The call that changes a jury's mind records that, and pardons the nodes whose rows
 * are free.  It waits for nothing.  The sweeper does what is left, and tells a new
 * jury what a lost one had found.
 */
#include "postgres.h"

#include "access/xact.h"

#include "engine/contention.h"
#include "engine/nodes.h"
#include "engine/settling/record.h"
#include "engine/settling/review.h"
#include "shared/waiter.h"
#include "store/failing.h"
#include "store/project.h"
#include "store/store.h"

/* Small, since the nodes wait for the locks that a batch holds. */
#define PARDON_BATCH 256

static bool
review_says_failing(const FailingRow *row)
{
	return row != NULL && row->ended_at == 0;
}

/* After a testimony.  The call that first found the project failing may have been rolled back. */
bool
review_is_due(Venue venue, const Finding *finding)
{
	return finding->changed || (finding->convinced && finding->state == JURY_FAILING &&
								!review_says_failing(failing_find(venue.queue, venue.project_key)));
}

/* Records that the project has begun to fail, or has ceased to.  Returns its row as it then is, or NULL. */
static FailingRow *
review_record(Venue venue, bool failing, TimestampTz now)
{
	const Project *project = project_find_by_key(venue.project_key);
	FailingRow	  *row = failing_find(venue.queue, venue.project_key);
	Event		   event;

	if (review_says_failing(row) == failing)
		return row;
	if (row != NULL)
	{
		row->since = failing ? now : row->since;
		row->ended_at = failing ? 0 : now;
		failing_update(row);
	}
	else if (project != NULL)
	{
		row = palloc(sizeof(FailingRow));
		*row = (FailingRow){.queue = venue.queue,
							.project_key = venue.project_key,
							.project = project->project,
							.since = now};
		failing_insert(row);
	}
	else
		return NULL;

	event = record_event(failing ? "project_failing" : "project_recovered", NULL, venue);
	event_record(&event);
	return row;
}

/* Returns false if the node is busy, or has failed again since it was listed. */
static bool
review_pardon_node(const TroubleRow *listed, TimestampTz now)
{
	NodeRow	   node;
	TroubleRow row;

	if (!nodes_find(listed->node_id, listed->node_key, &node) || !contention_may_lock_bystander(&node) ||
		!node_lock(&node, LockWaitSkip))
		return false;
	row = record_read(&node, (Venue){listed->queue, listed->project_key});
	if (row.trouble.failed_at != listed->trouble.failed_at)
		return false;

	record_pardon(&node, &row, now);
	node_update(&node);
	waiter_note_node(node.node_key);
	store_refresh();
	return true;
}

/*
 * Returns the number of nodes pardoned.  Above READ COMMITTED, one that has worked
 * since the snapshot would fail the caller's transaction.
 */
static int
review_pardon(const List *troubles, TimestampTz now)
{
	int		  pardoned = 0;
	ListCell *cell;

	if (IsolationUsesXactSnapshot())
		return 0;
	foreach(cell, troubles)
		pardoned += review_pardon_node(lfirst(cell), now);
	return pardoned;
}

/* Returns true if it has more nodes to pardon.  The caller must have stored every node that it has changed. */
bool
review_project(Venue venue)
{
	TimestampTz now = GetCurrentTimestamp();
	FailingRow *row = failing_find(venue.queue, venue.project_key);
	Finding		finding;
	TimestampTz until;
	List	   *troubles;
	int			pardoned;

	if (review_says_failing(row))
		juries_resume(venue, now);
	finding = juries_find(venue, "", now);
	if (review_says_failing(row) != (finding.state == JURY_FAILING) &&
		failing_try_lock(venue.queue, venue.project_key))
		row = review_record(venue, finding.state == JURY_FAILING, now);

	/* Failures since the jury was last convinced are the nodes' own, so far. */
	until = finding.convinced_at > 0 || row == NULL ? clock_micros(finding.convinced_at) : row->since;
	troubles = troubles_of_project(venue.queue, venue.project_key, until - clock_micros(TROUBLE_DEBT_LASTS),
								   until, PARDON_BATCH);
	pardoned = review_pardon(troubles, now);

	if (row != NULL && row->ended_at != 0 && troubles == NIL &&
		failing_try_lock(venue.queue, venue.project_key))
	{
		row = failing_find(venue.queue, venue.project_key);
		if (row != NULL && row->ended_at != 0)
			failing_delete(row);
	}
	store_refresh();
	return pardoned > 0 && list_length(troubles) == PARDON_BATCH;
}

/* For the sweeper.  Returns true if there is more. */
bool
review_all(void)
{
	List	 *rows = failing_list();
	ListCell *cell;

	foreach(cell, rows)
	{
		const FailingRow *row = lfirst(cell);

		if (review_project((Venue){row->queue, row->project_key}))
			return true;
	}
	return false;
}
