/*
 * rotation.c
 *     The queues for a node that names none.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "engine/leasing/obstacle.h"
#include "engine/leasing/rotation.h"
#include "engine/queues.h"
#include "settings.h"
#include "shared/arrival.h"
#include "shared/effects.h"
#include "shared/rota.h"
#include "store/copy.h"
#include "store/store.h"

static int
rotation_compare(const ListCell *a, const ListCell *b)
{
	int32 first = ((const Queue *) lfirst(a))->queue_key;
	int32 second = ((const Queue *) lfirst(b))->queue_key;

	return (first > second) - (first < second);
}

static int
rotation_compare_cells(const void *a, const void *b)
{
	return rotation_compare(a, b);
}

/* Or will it have some before a wait could end? */
static bool
rotation_has_jobs(const Queue *queue, TimestampTz now)
{
	ScheduledScan scheduled;
	Copy		  copy;
	bool		  due;

	if (copy_exists(COPY_READY, queue->queue_key))
		return true;
	copy_scan_scheduled(&scheduled, queue->queue_key, POSITION_BEGINNING);
	due = scan_next(&scheduled.scan, &copy) &&
		  copy.ready_at <= now + USECS_PER_SEC + clock_from_ms(settings.max_wait);
	scan_end(&scheduled.scan);
	return due;
}

/* The queues that have jobs and are not among those known, which are in order.  Gives them boards. */
static List *
rotation_search(const List *known, const ArrivalSearch *search, bool dry_run, TimestampTz now)
{
	List	 *found = NIL;
	List	 *all;
	bool	  all_have_boards = true;
	ListCell *cell;

	store_see_latest();
	all = queue_list();
	foreach(cell, all)
	{
		CHECK_FOR_INTERRUPTS();
		if (known != NIL &&
			bsearch(cell, known->elements, known->length, sizeof(ListCell), rotation_compare_cells))
			continue;
		if (rotation_has_jobs(lfirst(cell), now))
			found = lappend(found, lfirst(cell));
	}
	store_refresh();
	if (dry_run)
		return found;

	foreach(cell, found)
	{
		BoardId board = queues_board(lfirst(cell));

		arrival_note_found(board);
		all_have_boards &= board != 0;
	}
	arrival_end_search(search, all_have_boards);
	return found;
}

/* Of Queue, in the order of keys.  A serializable transaction must read every queue that it relies on. */
List *
rotation_list_lively(bool dry_run, TimestampTz now)
{
	ArrivalSearch search;
	bool		  must_search = arrival_begin_search(&search, dry_run, now) || effects_added_any();
	List		 *queues = NIL;
	List		 *names;
	ListCell	 *cell;

	if (IsolationIsSerializable())
		queues = queue_list();
	else
	{
		names = arrival_list_queues(now);
		foreach(cell, names)
		{
			Queue *queue = queue_find(lfirst(cell));

			queues = queue == NULL ? queues : lappend(queues, queue);
		}
		if (must_search)
		{
			list_sort(queues, rotation_compare);
			queues = list_concat(queues, rotation_search(queues, &search, dry_run, now));
		}
	}
	list_sort(queues, rotation_compare);
	return queues;
}

/* Of Queue: those that the node qualifies for and that lately had jobs, from the one after the last to lend. */
List *
rotation_list(const NodeRow *node, bool dry_run, TimestampTz now)
{
	List	 *queues = rotation_list_lively(dry_run, now);
	int32	  turn = rota_next(ROTA_QUEUES, node->node_key);
	List	 *first = NIL;
	List	 *last = NIL;
	ListCell *cell;

	foreach(cell, queues)
	{
		Queue *queue = lfirst(cell);

		if (!obstacle_labels_qualify(node, queue))
			continue;
		if (queue->queue_key >= turn)
			first = lappend(first, queue);
		else
			last = lappend(last, queue);
	}
	return list_concat(first, last);
}

/* Each node has its own place in the rotation, though a few may share one. */
void
rotation_note_served(const NodeRow *node, const Queue *queue)
{
	rota_pass(ROTA_QUEUES, node->node_key, queue->queue_key);
}
