/*
 * history.h
 *     Reads what the analytics need, a row at a time.
 */
#ifndef FAIRSCHED_HISTORY_H
#define FAIRSCHED_HISTORY_H

#include "clock.h"
#include "policy/due.h"

/* The texts of these rows last only for the call that they are passed to. */
typedef struct HistoryNode
{
	const text *node_id;
	const text *account;
	double		capacity;
	int32		slots;
	double		account_max_weight; /* 0 if the account has none of its own */
} HistoryNode;

typedef struct HistoryPart
{
	TimestampTz slice;
	const text *queue;
	const text *node_id;
	const text *account; /* may be NULL */
	Activity	activity;
} HistoryPart;

typedef struct HistoryReader
{
	void (*power)(struct HistoryReader *reader, const text *queue, double account_power);
	void (*node)(struct HistoryReader *reader, const HistoryNode *node);
	void (*part)(struct HistoryReader *reader, const HistoryPart *part);
} HistoryReader;

extern void history_read(HistoryReader *reader, Datum period, const text *queue);

#endif
