/*
 * queues.c
 *     The SQL functions that manage queues, and sweep().
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "utils/inval.h"

#include "api/api.h"
#include "api/audit.h"
#include "bounds.h"
#include "engine/queues.h"
#include "engine/sweep.h"

/* Begins create_queue or alter_queue. */
static Queue
queues_begin_with_settings(FunctionCallInfo fcinfo, const char *function)
{
	return (Queue){.queue = arg_begin_writing(fcinfo, function, "queue"),
				   .lease_duration = arg_lease_duration(ARG(1, "lease_duration")),
				   .max_attempts = arg_count(ARG(2, "max_attempts"), PG_INT32_MAX),
				   .quorum = arg_count(ARG(3, "quorum"), LIMIT_QUORUM),
				   .spot_check = arg_number(ARG(4, "spot_check"), 0, 1),
				   .requires = arg_labels(ARG(5, "requires"))};
}

SQL_FUNCTION(create_queue, v1)
{
	Queue queue = queues_begin_with_settings(fcinfo, "create_queue()");

	queues_create(&queue);
	return audit_end_call(fcinfo, NULL, queue.queue);
}

SQL_FUNCTION(alter_queue, v1)
{
	QueueChange change = {queues_begin_with_settings(fcinfo, "alter_queue()")};
	Resettable	resettable[] = {{ARG(1, "lease_duration"), &change.reset_lease_duration},
								{ARG(2, "max_attempts"), &change.reset_max_attempts},
								{ARG(3, "quorum"), &change.reset_quorum},
								{ARG(4, "spot_check"), &change.reset_spot_check},
								{ARG(5, "requires"), &change.reset_requires}};

	arg_resets(ARG(6, "reset"), resettable, lengthof(resettable));

	/* The one setting that may be given as zero, which is also its default. */
	change.reset_spot_check |= !PG_ARGISNULL(4);
	queues_alter(&change);
	return audit_end_call(fcinfo, NULL, change.set.queue);
}

SQL_FUNCTION(pause_queue, v1)
{
	const char *queue = arg_begin_writing(fcinfo, "pause_queue()", "queue");

	queues_set_paused(queue, true);
	return audit_end_call(fcinfo, NULL, queue);
}

SQL_FUNCTION(resume_queue, v1)
{
	const char *queue = arg_begin_writing(fcinfo, "resume_queue()", "queue");

	queues_set_paused(queue, false);
	return audit_end_call(fcinfo, NULL, queue);
}

SQL_FUNCTION(drop_queue, v1)
{
	const char *queue = arg_begin_writing(fcinfo, "drop_queue()", "queue");

	queues_drop(queue);
	return audit_end_call(fcinfo, NULL, queue);
}

SQL_FUNCTION(sweep, v1)
{
	int64 reclaimed;

	call_begin_writing("sweep()");
	reclaimed = sweep_all();
	call_end();
	PG_RETURN_INT64(reclaimed);
}

/* Needs neither preloading nor the right schema version, so that a restore always works. */
SQL_FUNCTION(queues_changed, v1)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, (errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
						errmsg("queues_changed() must be called as a trigger")));
	CacheInvalidateRelcache(((TriggerData *) fcinfo->context)->tg_relation);
	return PointerGetDatum(NULL);
}
