/*
 * effects.h
 *     What this transaction has done to a queue's jobs, for the board to hear at its end.
 */
#ifndef FAIRSCHED_EFFECTS_H
#define FAIRSCHED_EFFECTS_H

#include "nodes/pg_list.h"

#include "clock.h"
#include "policy/spans.h"
#include "policy/split.h"

/* Stands in for a project's key, for the scheduled jobs of all projects. */
#define EFFECTS_SCHEDULED (-1)

typedef struct EffectsKey
{
	int32 queue_key;
	int32 project_key;
} EffectsKey;

/* Only src/shared sees inside. */
typedef struct Effects
{
	EffectsKey		 key;
	Spans			 added;		   /* of scheduled jobs, only the start matters */
	Spans			 added_lately; /* since it last took a hint */
	int64			 count_change;
	bool			 removed;
	bool			 partly_undone;
	SubTransactionId last_subtransaction;
	int32			 granted; /* that the board has been told of */
	int32			 backups; /* lent, which it has not */
	bool			 ended_any;
	SplitUse		 use;

	/* Its own hint, good while the version stands. */
	Spans		own;
	uint32		own_version;
	TimestampTz own_until;
} Effects;

extern void effects_note_added(int32 queue_key, int32 project_key, Position position);
extern void effects_note_removed(int32 queue_key, int32 project_key);
extern void effects_note_lease_end(int32 queue_key, int32 project_key, SplitEnd end, Duration held);
extern void effects_note_backup(int32 queue_key, int32 project_key);
extern bool effects_added_any(void);

/* For src/shared. */
extern Effects	  *effects_find(int32 queue_key, int32 project_key);
extern const List *effects_all(void);
extern void		   effects_note_survey(void);
extern void		   effects_commit(bool prepared);
extern void		   effects_abort(SubTransactionId subtransaction);

#endif
