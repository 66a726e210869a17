/*
 * queues.c
 *     The SQL functions that manage queues, and sweep().
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"
#include "utils/jsonpath.h"

#include "api/api.h"
#include "api/audit.h"
#include "engine/queues.h"
#include "engine/sweep.h"

/* In a path's standard spelling, a variable is a dollar sign and a quoted name. */
static bool
queues_has_variable(JsonPath *path)
{
	bool quoted = false;

	for (const char *c = DatumGetCString(DirectFunctionCall1(jsonpath_out, PointerGetDatum(path)));
		 *c != '\0'; c++)
	{
		if (!quoted && c[0] == '$' && c[1] == '"')
			return true;
		if (*c == '\\')
			c++;
		else if (*c == '"')
			quoted = !quoted;
	}
	return false;
}

/* A filter yields items where a condition must yield true or false. */
static Datum
queues_read_condition(Arg arg)
{
	JsonPath	*path = DatumGetJsonPathP(arg.value);
	JsonPathItem item;

	if (VARSIZE(path) > LIMIT_LABELS_BYTES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("%s is too large: %u bytes, where the limit is %d", arg.name, VARSIZE(path),
							   LIMIT_LABELS_BYTES)));

	if (queues_has_variable(path))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must not use variables", arg.name)));

	jspInit(&item, path);
	for (JsonPathItem next; jspGetNext(&item, &next);)
		item = next;
	if (item.type == jpiFilter || item.type == jpiRoot)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("%s must be true or false of a node's labels", arg.name),
				 errhint("Write it as a comparison, such as '$.ram_gb >= 8', or wrap it in exists().")));
	return PointerGetDatum(path);
}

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
		case OPTION_JSONPATH:
			arg.value = queues_read_condition(arg);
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
