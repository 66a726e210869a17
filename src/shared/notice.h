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
	NOTICE_DROPPED
} QueueNotice;

extern void notice_post(int32 queue_key, QueueNotice kind);
extern void notice_commit(void);
extern void notice_abort(SubTransactionId subtransaction);

#endif
