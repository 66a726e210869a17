/*
 * history.c
 *     Reads what the analytics need, a row at a time.
 *
 * A period may have millions of rows, so the executor hands each straight to
 * the reader and SPI stores none.  The queries run as the caller, under its
 * snapshot.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "store/catalog.h"
#include "store/history.h"
#include "store/pick.h"
#include "store/project.h"

#define MAX_PICKED 8

typedef struct HistoryQuery
{
	const char *source;
	const char *sql;
	const Oid  *types;
	int			ncolumns;
	void (*pass_row)(HistoryReader *reader, const Datum *values, const bool *nulls);
	const char *const *picked; /* the names of its columns, if the query selects others too */
} HistoryQuery;

typedef struct HistoryReceiver
{
	DestReceiver		base;
	const HistoryQuery *query;
	HistoryReader	   *reader;
	MemoryContext		row_context;
	Picker			   *picker; /* NULL unless the query's columns are picked */
	int					attributes[MAX_PICKED];
} HistoryReceiver;

static const text *
history_name(const Datum *values, const bool *nulls, int column)
{
	if (nulls[column])
		elog(ERROR, "a row of fairsched's history lacks a name");
	return DatumGetTextPP(values[column]);
}

static double
history_number(const Datum *values, const bool *nulls, int column)
{
	return nulls[column] ? 0 : DatumGetFloat8(values[column]);
}

/* A span that is NULL lies before every period. */
static TimestampTz
history_time(const Datum *values, const bool *nulls, int column)
{
	return nulls[column] ? DT_NOBEGIN : DatumGetTimestampTz(values[column]);
}

static void
history_pass_power(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	reader->power(reader, history_name(values, nulls, 0), history_number(values, nulls, 1));
}

static const Oid power_types[] = {TEXTOID, FLOAT8OID};

static const HistoryQuery powers = {
	"queues", "SELECT queue, account_power FROM fairsched.queues WHERE account_power IS NOT NULL",
	power_types, lengthof(power_types), history_pass_power};

static void
history_pass_node(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	HistoryNode node = {.node_id = history_name(values, nulls, 0),
						.account = history_name(values, nulls, 1),
						.capacity = history_number(values, nulls, 2),
						.slots = DatumGetInt32(values[3]),
						.account_max_weight = history_number(values, nulls, 4),
						.node_key = DatumGetInt32(values[5])};

	reader->node(reader, &node);
}

static const Oid node_types[] = {TEXTOID, TEXTOID, FLOAT8OID, INT4OID, FLOAT8OID, INT4OID};

static const HistoryQuery nodes = {
	"nodes",
	"SELECT node_id, account, capacity, max_in_flight, account_max_weight, node_key FROM fairsched.nodes",
	node_types, lengthof(node_types), history_pass_node};

static void
history_pass_part(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	HistoryPart part = {
		.queue = history_name(values, nulls, 0),
		.node_id = history_name(values, nulls, 1),
		.account = history_name(values, nulls, 2),
		.record = {.source = DatumGetChar(values[3]),
				   .period_start = history_time(values, nulls, 4),
				   .present = {history_time(values, nulls, 5), history_time(values, nulls, 6)},
				   .wanting = {history_time(values, nulls, 7), history_time(values, nulls, 8)},
				   .activity = {.weight = history_number(values, nulls, 9),
								.jobs = history_number(values, nulls, 10),
								.cost = history_number(values, nulls, 11),
								.round_robin = history_number(values, nulls, 12),
								.timed_jobs = history_number(values, nulls, 13),
								.held_seconds = history_number(values, nulls, 14),
								.present_seconds = history_number(values, nulls, 15),
								.weight_seconds = history_number(values, nulls, 16),
								.wanting_seconds = history_number(values, nulls, 17),
								.missed_jobs = history_number(values, nulls, 18),
								.contested_jobs = history_number(values, nulls, 19),
								.contested_known = !nulls[19],
								.heard = DatumGetBool(values[20])}}};

	reader->part(reader, &part);
}

static const Oid part_types[] = {
	TEXTOID,		TEXTOID,		TEXTOID,   CHAROID,	  TIMESTAMPTZOID, TIMESTAMPTZOID, TIMESTAMPTZOID,
	TIMESTAMPTZOID, TIMESTAMPTZOID, FLOAT8OID, FLOAT8OID, FLOAT8OID,	  FLOAT8OID,	  FLOAT8OID,
	FLOAT8OID,		FLOAT8OID,		FLOAT8OID, FLOAT8OID, FLOAT8OID,	  FLOAT8OID,	  BOOLOID};

/* In a short period the order is by a constant, and the planner leaves out the sort. */
static const HistoryQuery parts = {
	"activity",
	"SELECT queue, node_id, account, source, period_start, first_at, last_at, wanting_from, wanting_until,"
	"       weight, jobs, cost, round_robin, timed_jobs, held_seconds,"
	"       present_seconds, weight_seconds, wanting_seconds, missed_jobs, contested_jobs, heard"
	" FROM fairsched.activity_in(($1, $2, $4, $5, $6))"
	" WHERE ($3 IS NULL OR queue = $3) AND ($6 OR source <> 'm')"
	" ORDER BY CASE WHEN $6 THEN period_start END",
	part_types, lengthof(part_types), history_pass_part};

static void
history_pass_presence(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	double		weight = history_number(values, nulls, 6);
	double		seconds = history_number(values, nulls, 7);
	HistoryPart part = {
		.queue = history_name(values, nulls, 0),
		.node_key = DatumGetInt32(values[1]),
		.record = {.source = HISTORY_MEMORY,
				   .present = {history_time(values, nulls, 2), history_time(values, nulls, 3)},
				   .wanting = {history_time(values, nulls, 4), history_time(values, nulls, 5)},
				   .activity = {.weight = weight,
								.present_seconds = seconds,
								.weight_seconds = seconds * weight,
								.wanting_seconds = history_number(values, nulls, 8),
								.missed_jobs = history_number(values, nulls, 9),
								.contested_jobs = history_number(values, nulls, 10),
								.contested_known = true,
								.heard = true}}};

	reader->part(reader, &part);
}

static const Oid presence_types[] = {TEXTOID,		 INT4OID,		 TIMESTAMPTZOID, TIMESTAMPTZOID,
									 TIMESTAMPTZOID, TIMESTAMPTZOID, FLOAT8OID,		 FLOAT8OID,
									 FLOAT8OID,		 FLOAT8OID,		 FLOAT8OID};

/* What activity_in has from shared memory in a short period, but without its join to the nodes. */
static const HistoryQuery presence = {
	"unsaved_presence",
	"SELECT queue, node_key, first_at, last_at, wanting_from, wanting_until,"
	"       weight, present_seconds, wanting_seconds, missed_jobs, contested_jobs"
	" FROM fairsched.unsaved_presence()"
	" WHERE last_at >= $1 AND first_at < $2 AND ($3 IS NULL OR queue = $3)",
	presence_types, lengthof(presence_types), history_pass_presence};

static bool
history_is(const text *name, const char *word)
{
	return VARSIZE_ANY_EXHDR(name) == strlen(word) && memcmp(VARDATA_ANY(name), word, strlen(word)) == 0;
}

static void
history_pass_lease(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	HistoryLease lease = {
		.queue = history_name(values, nulls, 0),
		.node_id = history_name(values, nulls, 1),
		.cost = history_number(values, nulls, 2),
		.round_robin = !nulls[3] && history_is(DatumGetTextPP(values[3]), "weighted_round_robin"),
		.wait = {.project = nulls[4] ? cstring_to_text(PROJECT_DEFAULT_NAME) : DatumGetTextPP(values[4]),
				 .ready_at = DT_NOBEGIN,
				 .assigned_at = history_time(values, nulls, 5),
				 .ended_at = history_time(values, nulls, 6)}};

	if (!nulls[7])
		lease.wait.ready_at = DatumGetTimestampTz(DirectFunctionCall2(
			timestamptz_mi_interval, TimestampTzGetDatum(lease.wait.assigned_at), values[7]));
	reader->lease(reader, &lease);
}

static const char *const lease_names[MAX_PICKED] = {"queue",   "node_id",	  "cost",	  "strategy",
													"project", "assigned_at", "ended_at", "waited"};

static const Oid lease_types[] = {TEXTOID, TEXTOID,		   FLOAT8OID,	   TEXTOID,
								  TEXTOID, TIMESTAMPTZOID, TIMESTAMPTZOID, INTERVALOID};

/* Asked for every column, the executor passes each row on as it lies in its page. */
static const HistoryQuery leases = {
	"ended_leases",
	"SELECT * FROM fairsched.ended_leases"
	" WHERE assigned_at >= $1 AND assigned_at < $2 AND ($3 IS NULL OR queue = $3)",
	lease_types,
	lengthof(lease_types),
	history_pass_lease,
	lease_names};

static void
history_pass_wait(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	HistoryWait wait = {.project = history_name(values, nulls, 0),
						.ready_at = history_time(values, nulls, 1),
						.assigned_at = history_time(values, nulls, 2),
						.ended_at = history_time(values, nulls, 3)};

	reader->wait(reader, &wait);
}

static const Oid wait_types[] = {TEXTOID, TIMESTAMPTZOID, TIMESTAMPTZOID, TIMESTAMPTZOID};

static const HistoryQuery waits = {
	"assignments",
	"SELECT project, ready_at, assigned_at, ended_at FROM fairsched.project_waits($1, $2, $3, $4)",
	wait_types, lengthof(wait_types), history_pass_wait};

static void
history_pass_bar(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	reader->bar(reader, history_name(values, nulls, 0), history_time(values, nulls, 1),
				history_time(values, nulls, 2));
}

static const Oid bar_types[] = {TEXTOID, TIMESTAMPTZOID, TIMESTAMPTZOID};

static const HistoryQuery bars = {
	"events", "SELECT project, since, until FROM fairsched.project_bars($1, $2, $3) ORDER BY since",
	bar_types, lengthof(bar_types), history_pass_bar};

static void
history_find_columns(DestReceiver *self, int operation, TupleDesc descriptor)
{
	HistoryReceiver	   *receiver = (HistoryReceiver *) self;
	const HistoryQuery *query = receiver->query;

	Assert(query->picked != NULL ? query->ncolumns <= MAX_PICKED : query->ncolumns == descriptor->natts);
	for (int i = 0; i < query->ncolumns; i++)
	{
		int attribute = query->picked != NULL ? SPI_fnumber(descriptor, query->picked[i]) - 1 : i;

		if (attribute < 0 || TupleDescAttr(descriptor, attribute)->atttypid != query->types[i])
			catalog_report_damage(query->source);
		if (query->picked != NULL)
			receiver->attributes[i] = attribute;
	}
	if (query->picked != NULL)
		receiver->picker = pick_prepare(descriptor, receiver->attributes, query->ncolumns);
}

static bool
history_receive(TupleTableSlot *slot, DestReceiver *self)
{
	HistoryReceiver *receiver = (HistoryReceiver *) self;
	Datum			 picked_values[MAX_PICKED];
	bool			 picked_nulls[MAX_PICKED];
	const Datum		*values = receiver->picker != NULL ? picked_values : slot->tts_values;
	const bool		*nulls = receiver->picker != NULL ? picked_nulls : slot->tts_isnull;
	MemoryContext	 caller;

	if (receiver->picker != NULL)
		pick_columns(receiver->picker, slot, picked_values, picked_nulls);
	else
		slot_getallattrs(slot);

	caller = MemoryContextSwitchTo(receiver->row_context);
	receiver->query->pass_row(receiver->reader, values, nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(receiver->row_context);
	return true;
}

static void
history_do_nothing(DestReceiver *self)
{
}

/* A reader may run another query from its callback. */
static void
history_run(const HistoryQuery *query, ParamListInfo parameters, HistoryReader *reader)
{
	HistoryReceiver receiver = {
		{history_receive, history_find_columns, history_do_nothing, history_do_nothing, DestTuplestore},
		query,
		reader};
	SPIExecuteOptions options = {.params = parameters, .read_only = true, .dest = &receiver.base};
	int				  status;

	SPI_connect();
	receiver.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched history", ALLOCSET_DEFAULT_SIZES);
	status = SPI_execute_extended(query->sql, &options);
	if (status < 0)
		elog(ERROR, "could not run \"%s\": %s", query->sql, SPI_result_code_string(status));
	SPI_finish();
}

static ParamExternData
history_parameter(Datum value, Oid type)
{
	return (ParamExternData){value, type == TEXTOID && DatumGetPointer(value) == NULL, PARAM_FLAG_CONST,
							 type};
}

/* $1 to $3 are the period's ends and the queue, and $4 to $6 the rest of the period. */
static void
history_run_in(const HistoryQuery *query, const Period *period, const text *queue, HistoryReader *reader)
{
	ParamListInfo parameters;

	if (period->since >= period->until)
		return;
	parameters = makeParamList(6);
	parameters->params[0] = history_parameter(TimestampTzGetDatum(period->since), TIMESTAMPTZOID);
	parameters->params[1] = history_parameter(TimestampTzGetDatum(period->until), TIMESTAMPTZOID);
	parameters->params[2] = history_parameter(PointerGetDatum(queue), TEXTOID);
	parameters->params[3] = history_parameter(TimestampTzGetDatum(period->whole_since), TIMESTAMPTZOID);
	parameters->params[4] = history_parameter(TimestampTzGetDatum(period->whole_until), TIMESTAMPTZOID);
	parameters->params[5] = history_parameter(BoolGetDatum(period->by_the_hour), BOOLOID);
	history_run(query, parameters, reader);
	pfree(parameters);
}

/* Passes on each account_power that a queue has of its own, and then every registered node. */
void
history_read_fleet(HistoryReader *reader)
{
	history_run(&powers, NULL, reader);
	history_run(&nodes, NULL, reader);
}

/* Passes on all that bears on a period but the log, in order of time if it is judged by the hour. */
void
history_read_parts(HistoryReader *reader, const Period *period, const text *queue)
{
	/* First, since what the sweeper saves after this snapshot is in neither place. */
	if (!period->by_the_hour)
		history_run_in(&presence, period, queue, reader);
	history_run_in(&parts, period, queue, reader);
}

void
history_read_log(HistoryReader *reader, TimestampTz since, TimestampTz until, const text *queue)
{
	history_run_in(&leases, &(Period){since, until}, queue, reader);
}

/*
 * Passes on the jobs that waited, and then the times when a project could be lent
 * none, in their order.  The log is read only from log_since.
 */
void
history_read_projects(HistoryReader *reader, TimestampTz since, TimestampTz until, const text *queue,
					  TimestampTz log_since)
{
	history_run_in(&waits, &(Period){since, until, log_since}, queue, reader);
	history_run_in(&bars, &(Period){since, until}, queue, reader);
}
