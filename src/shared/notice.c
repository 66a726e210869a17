/*
 * notice.c
 *     What becomes of a queue's board when the queue is created, changed or dropped.
 *
 * Nothing happens before the transaction ends: until then nodes go on asking the
 * queue as it was, and would make its board again.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "shared/board.h"
#include "shared/notice.h"
#include "shared/project_seat.h"

typedef struct Notice
{
	int32			 key; /* of the queue or the project */
	QueueNotice		 kind;
	SubTransactionId subtransaction;
} Notice;

/* In the order of posting. */
static List *notices;

void
notice_post(int32 queue_key, QueueNotice kind)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Notice		 *notice = palloc(sizeof(Notice));

	*notice = (Notice){queue_key, kind, GetCurrentSubTransactionId()};
	notices = lappend(notices, notice);
	MemoryContextSwitchTo(caller);
}

/* The project may lend jobs that it could not, to this transaction now and to others after the commit. */
void
notice_post_project(int32 project_key)
{
	notice_post(project_key, NOTICE_PROJECT);
	project_seat_reopen_all(project_key);
}

/* Call once other backends can read the change, or they would act on the queue as it was. */
void
notice_commit(void)
{
	ListCell *cell;

	foreach(cell, notices)
	{
		const Notice *notice = lfirst(cell);
		Board		 *board;

		if (notice->kind == NOTICE_PROJECT)
			project_seat_reopen_all(notice->key);
		else if (notice->kind == NOTICE_DROPPED)
			board_free(board_find(notice->key));
		else if ((board = board_lock(board_find(notice->key), LW_EXCLUSIVE)) != NULL)
		{
			board_stir(board);
			board_unlock(board);
		}
	}
	notices = NIL;
}

void
notice_abort(SubTransactionId subtransaction)
{
	while (notices != NIL && ((Notice *) llast(notices))->subtransaction >= subtransaction)
	{
		const Notice *notice = llast(notices);

		if (notice->kind == NOTICE_CREATED)
			board_free(board_find(notice->key));
		else if (notice->kind == NOTICE_PROJECT)
			project_seat_reopen_all(notice->key);
		notices = list_delete_last(notices);
	}
}
