/*
 * promotion.c
 *     Makes scheduled jobs ready when they are due.
 *
 * A request promotes a few, so that no job waits for the sweeper, and the sweeper
 * the rest, so that many which fall due together are lent in their true order.
 */
#include "postgres.h"

#include "engine/leasing/promotion.h"
#include "engine/queues.h"
#include "shared/board.h"
#include "store/copy.h"
#include "store/store.h"

/* A dry run only counts the jobs. */
Promotion
promotion_run(BacklogCursor *cursor, int limit, TimestampTz now)
{
	BacklogLesson *lesson = &cursor->scheduled_lesson;
	Promotion	   promotion = {0, CLOCK_NEVER};
	List		  *promoted = NIL;
	ScheduledScan  scheduled;
	Copy		   copy;

	if (backlog_first_due(cursor) > now)
		return (Promotion){0, backlog_first_due(cursor)};

	*lesson = (BacklogLesson){true, POSITION_END};
	store_refresh();
	copy_scan_scheduled(&scheduled, cursor->queue_key, cursor->scheduled.spans.at[0].from);
	while (promotion.count < limit && scan_next(&scheduled.scan, &copy))
	{
		lesson->first = position_earlier(lesson->first, copy_due(&copy));
		if (copy.ready_at > now)
		{
			promotion.next_due = copy.ready_at;
			break;
		}
		if (scheduled.scan.doomed || !(cursor->dry_run || copy_delete(COPY_SCHEDULED, &copy, LockWaitSkip)))
			continue;
		promotion.count++;
		if (!cursor->dry_run)
			promoted = lappend(promoted, memcpy(palloc(sizeof(Copy)), &copy, sizeof(Copy)));
	}
	scan_end(&scheduled.scan);

	copy_insert_all(COPY_READY, promoted);
	return promotion;
}

/* One batch, over all queues.  Returns its size. */
int
promotion_sweep(int limit)
{
	List	 *queues = queue_list();
	int		  promoted = 0;
	ListCell *cell;

	foreach(cell, queues)
	{
		const Queue	 *queue = lfirst(cell);
		TimestampTz	  now = GetCurrentTimestamp();
		BoardId		  board = board_find(queue->queue_key);
		BacklogCursor cursor = {queue->queue_key};
		int			  count;

		backlog_begin_promoting(board, &cursor, now);
		count = promotion_run(&cursor, limit - promoted, now).count;
		backlog_end_promoting(board, &cursor, now);

		/* A queue that no node asks needs hints too, once it has dead rows to pass. */
		if (board == 0 && count > 0)
			queues_board(queue);
		if ((promoted += count) == limit)
			break;
	}
	return promoted;
}
