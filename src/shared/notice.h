/*
 * notice.h
 *     What becomes of a queue's board when the queue is created, changed or dropped.
 */
#ifndef FAIRSCHED_NOTICE_H
#define FAIRSCHED_NOTICE_H

typedef enum QueueNotice
{
	NOTICE_CREATED,
	NOTICE_ALTERED,
	NOTICE_DROPPED,
	NOTICE_PROJECT /* see notice_post_project() */
} QueueNotice;

extern void notice_post(int32 queue_key, QueueNotice kind);
extern void notice_post_project(int32 project_key);
extern void notice_commit(void);
extern void notice_abort(SubTransactionId subtransaction);

#endif
