/*
 * queues.c
 *     The SQL functions that manage queues, and sweep().
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "utils/inval.h"

#include "api/api.h"
#include "api/audit.h"
#include "engine/queues.h"
#include "engine/sweep.h"

static NullableDatum
queues_read_option(Arg arg, const Option *option)
{
	if (arg.isnull)
		return (NullableDatum){.isnull = true};

	switch (option->kind)
	{
		case OPTION_COUNT:
			arg_count(arg, (int32) option->max);
			break;
		case OPTION_NUMBER:
			arg_number(arg, option->min, option->max);
			break;
		case OPTION_DURATION:
			arg.value = clock_interval(arg_duration(arg, option->min, option->max));
			break;
		case OPTION_STRATEGY:
			arg_name(arg);
			options_parse_strategy(arg.value);
			break;
		case OPTION_LABELS:
			arg.value = arg_labels(arg);
			break;
	}
	return (NullableDatum){arg.value};
}

/* Begins create_queue or alter_queue. */
static QueueChange
queues_begin_change(FunctionCallInfo fcinfo, const char *function)
{
	QueueChange	   change = {queue_new_row(arg_begin_writing(fcinfo, function, "queue"))};
	NullableDatum *spot_check = &change.set.options[OPTION_spot_check];
	Resettable	   resettable[OPTIONS];

	for (int i = 0; i < OPTIONS; i++)
	{
		resettable[i] = (Resettable){arg_named(fcinfo, options[i].name), &change.reset[i]};
		change.set.options[i] = queues_read_option(resettable[i].arg, &options[i]);
	}
	arg_resets(arg_named(fcinfo, "reset"), resettable, OPTIONS);

	/* The table shows a queue without spot checks in one way only. */
	if (!spot_check->isnull && DatumGetFloat8(spot_check->value) == 0)
		change.reset[OPTION_spot_check] = spot_check->isnull = true;
	return change;
}

RETIRED_SQL_FUNCTION(create_queue, v1)

SQL_FUNCTION(create_queue, v2)
{
	QueueChange change = queues_begin_change(fcinfo, "create_queue()");

	if (!queues_create(&change.set, DatumGetBool(arg_required(arg_named(fcinfo, "if_not_exists")).value)))
		return audit_skip_call();
	return audit_end_call(fcinfo, NULL, change.set.queue);
}

RETIRED_SQL_FUNCTION(alter_queue, v1)

SQL_FUNCTION(alter_queue, v2)
{
	QueueChange change = queues_begin_change(fcinfo, "alter_queue()");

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

	call_begin_sweeping("sweep()");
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
