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

/* Adds the jobs to the hint.  A dry run only counts them. */
Promotion
promotion_run(int32 queue_key, BacklogHint *hint, BacklogLesson *lesson, int limit, bool dry_run,
			  TimestampTz now)
{
	Promotion	  promotion = {0, CLOCK_NEVER};
	List		 *promoted = NIL;
	ScheduledScan scheduled;
	Copy		  copy;

	if (!backlog_has_due(hint, now))
		return (Promotion){0, hint->first_due.place};

	lesson->read_scheduled = true;
	lesson->first_due = POSITION_END;
	store_refresh();
	copy_scan_scheduled(&scheduled, queue_key, hint->first_due);
	while (promotion.count < limit && scan_next(&scheduled.scan, &copy))
	{
		lesson->first_due = position_earlier(lesson->first_due, copy_due(&copy));
		if (copy.ready_at > now)
		{
			promotion.next_due = copy.ready_at;
			break;
		}
		if (scheduled.scan.doomed || !(dry_run || copy_delete(COPY_SCHEDULED, &copy, LockWaitSkip)))
			continue;
		promotion.count++;
		if (dry_run)
			continue;
		promoted = lappend(promoted, memcpy(palloc(sizeof(Copy)), &copy, sizeof(Copy)));
		spans_add(&hint->ready, (Span){copy_position(&copy), copy_position(&copy)});
	}
	scan_end(&scheduled.scan);

	copy_insert_all(COPY_READY, promoted);
	hint->count += list_length(promoted);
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
		BacklogHint	  hint = backlog_lock_and_recall(board, queue->queue_key, now);
		BacklogLesson lesson = {0};
		int count = promotion_run(queue->queue_key, &hint, &lesson, limit - promoted, false, now).count;

		/* A queue that no node asks needs hints too, once it has dead rows to pass. */
		if (board == 0 && count > 0)
			queues_board(queue);
		else if (lesson.read_scheduled)
			backlog_lock_and_learn(board, &hint, &lesson);
		if ((promoted += count) == limit)
			break;
	}
	return promoted;
}
