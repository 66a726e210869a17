/*
 * options.h
 *     The options of a queue.
 *
 * Each is an argument of create_queue and alter_queue, and a column of the
 * table "queues", all of one name.  The list below is all that the C code needs
 * to check it, store it and put it in the queue's Policy.
 */
#ifndef FAIRSCHED_OPTIONS_H
#define FAIRSCHED_OPTIONS_H

#include "bounds.h"
#include "policy/policy.h"

/* RULE(name, kind, min, max) sets the Policy's field of that name.  The engine reads an OTHER itself. */
/* clang-format off */
#define QUEUE_OPTIONS(RULE, OTHER) \
	RULE(lease_duration, DURATION, 0.001, LIMIT_LEASE_SECONDS) \
	RULE(max_attempts, COUNT, 1, PG_INT32_MAX) \
	RULE(quorum, COUNT, 1, LIMIT_QUORUM) \
	RULE(spot_check, NUMBER, 0, 1) \
	OTHER(requires, LABELS) \
	RULE(strategy, STRATEGY, 0, 0) \
	RULE(max_hold, DURATION, 0, SECS_PER_DAY) \
	RULE(max_share, NUMBER, 1e-6, 1) \
	RULE(patience, DURATION, 0, SECS_PER_DAY) \
	RULE(account_power, NUMBER, 0, 1) \
	RULE(max_runtime, DURATION, 0.001, LIMIT_LEASE_SECONDS) \
	RULE(backup_after, NUMBER, 0, LIMIT_BACKUP_AFTER) \
	RULE(tolerance, NUMBER, 0, 1) \
	OTHER(condition, JSONPATH)

#define OPTION_ID(name, ...) OPTION_##name,
/* clang-format on */

typedef enum OptionId
{
	QUEUE_OPTIONS(OPTION_ID, OPTION_ID) OPTIONS
} OptionId;

typedef enum OptionKind
{
	OPTION_COUNT,	 /* int */
	OPTION_NUMBER,	 /* double */
	OPTION_DURATION, /* double, in seconds */
	OPTION_STRATEGY,
	OPTION_LABELS,
	OPTION_JSONPATH
} OptionKind;

#define OPTION_COUNT_TYPE	 INT4OID
#define OPTION_NUMBER_TYPE	 FLOAT8OID
#define OPTION_DURATION_TYPE INTERVALOID
#define OPTION_STRATEGY_TYPE TEXTOID
#define OPTION_LABELS_TYPE	 JSONBOID
#define OPTION_JSONPATH_TYPE JSONPATHOID

typedef struct Option
{
	const char *name;
	OptionKind	kind;
	double		min;
	double		max;
	Size		offset; /* in Policy */
} Option;

extern const Option options[OPTIONS];

extern Strategy options_parse_strategy(Datum name);
extern Policy	options_policy(const NullableDatum *values);

#endif
