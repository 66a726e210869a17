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
	int32		node_key;
	double		account_max_weight; /* 0 if the account has none of its own */
} HistoryNode;

/* As the SQL type "period". */
typedef struct Period
{
	TimestampTz since;
	TimestampTz until;
	TimestampTz whole_since;
	TimestampTz whole_until;
	bool		by_the_hour;
} Period;

typedef enum HistorySource
{
	HISTORY_TOTALS = 't',
	HISTORY_UNFOLDED = 'u',
	HISTORY_OPEN_LEASE = 'l',
	HISTORY_MEMORY = 'm'
} HistorySource;

/* It includes both of its ends, which may be one instant. */
typedef struct HistorySpan
{
	TimestampTz first_at;
	TimestampTz last_at;
} HistorySpan;

/* As the SQL type "activity", which may reach beyond the period that was asked for. */
typedef struct HistoryRecord
{
	HistorySource source;
	TimestampTz	  period_start;
	HistorySpan	  present;
	HistorySpan	  wanting;
	Activity	  activity;
} HistoryRecord;

/* Shared memory knows a node only by its key, so a part from there may have that, and NULL for the two names. */
typedef struct HistoryPart
{
	const text	 *queue;
	const text	 *node_id;
	const text	 *account;
	int32		  node_key;
	HistoryRecord record;
} HistoryPart;

/* A job that waited.  One that still does is assigned at infinity. */
typedef struct HistoryWait
{
	const text *project;
	TimestampTz ready_at;
	TimestampTz assigned_at;
	TimestampTz ended_at; /* or now */
} HistoryWait;

typedef struct HistoryLease
{
	const text *queue;
	const text *node_id;
	double		cost;
	bool		round_robin;
	HistoryWait wait;
} HistoryLease;

/* Needs only the callbacks for what is read with it. */
typedef struct HistoryReader
{
	void (*power)(struct HistoryReader *reader, const text *queue, double account_power);
	void (*node)(struct HistoryReader *reader, const HistoryNode *node);
	void (*part)(struct HistoryReader *reader, const HistoryPart *part);
	void (*lease)(struct HistoryReader *reader, const HistoryLease *lease);
	void (*wait)(struct HistoryReader *reader, const HistoryWait *wait);
	void (*bar)(struct HistoryReader *reader, const text *project, TimestampTz since, TimestampTz until);
} HistoryReader;

/* The queue may be NULL for all, except for projects. */
extern void history_read_fleet(HistoryReader *reader);
extern void history_read_parts(HistoryReader *reader, const Period *period, const text *queue);
extern void history_read_log(HistoryReader *reader, TimestampTz since, TimestampTz until, const text *queue);
extern void history_read_projects(HistoryReader *reader, TimestampTz since, TimestampTz until,
								  const text *queue, TimestampTz log_since);

#endif
