/*
 * history.c
 *     Reads what the analytics need, a row at a time.
 *
 * A period may have millions of rows, so the executor hands each straight to
 * the reader and SPI stores none.  The queries run as the caller, under its
 * snapshot.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/memutils.h"

#include "store/catalog.h"
#include "store/history.h"

typedef struct HistoryQuery
{
	const char *source;
	const char *sql;
	const Oid  *types;
	int			ncolumns;
	void (*pass_row)(HistoryReader *reader, const Datum *values, const bool *nulls);
} HistoryQuery;

typedef struct HistoryReceiver
{
	DestReceiver		base;
	const HistoryQuery *query;
	HistoryReader	   *reader;
	MemoryContext		row_context;
} HistoryReceiver;

static const text *
history_text(const Datum *values, const bool *nulls, int column)
{
	return nulls[column] ? NULL : DatumGetTextPP(values[column]);
}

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

static double
history_seconds(const Datum *values, const bool *nulls, int column)
{
	return nulls[column] ? 0 : (double) DatumGetTimestampTz(values[column]) / USECS_PER_SEC;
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
						.account_max_weight = history_number(values, nulls, 4)};

	reader->node(reader, &node);
}

static const Oid node_types[] = {TEXTOID, TEXTOID, FLOAT8OID, INT4OID, FLOAT8OID};

static const HistoryQuery nodes = {
	"nodes", "SELECT node_id, account, capacity, max_in_flight, account_max_weight FROM fairsched.nodes",
	node_types, lengthof(node_types), history_pass_node};

static void
history_pass_part(HistoryReader *reader, const Datum *values, const bool *nulls)
{
	HistoryPart part = {.slice = DatumGetTimestampTz(values[0]),
						.queue = history_name(values, nulls, 1),
						.node_id = history_name(values, nulls, 2),
						.account = history_text(values, nulls, 3),
						.activity = {.weight = history_number(values, nulls, 4),
									 .jobs = history_number(values, nulls, 5),
									 .cost = history_number(values, nulls, 6),
									 .round_robin = history_number(values, nulls, 7),
									 .timed_jobs = history_number(values, nulls, 8),
									 .held_seconds = history_number(values, nulls, 9),
									 .present_seconds = history_number(values, nulls, 10),
									 .weight_seconds = history_number(values, nulls, 11),
									 .wanting_seconds = history_number(values, nulls, 12),
									 .missed_jobs = history_number(values, nulls, 13),
									 .contested_jobs = history_number(values, nulls, 14),
									 .contested_known = !nulls[14],
									 .heard = DatumGetBool(values[15]),
									 .first_at = history_seconds(values, nulls, 16),
									 .last_at = history_seconds(values, nulls, 17)}};

	reader->part(reader, &part);
}

static const Oid part_types[] = {TIMESTAMPTZOID, TEXTOID,		 TEXTOID,		TEXTOID,   FLOAT8OID,
								 FLOAT8OID,		 FLOAT8OID,		 FLOAT8OID,		FLOAT8OID, FLOAT8OID,
								 FLOAT8OID,		 FLOAT8OID,		 FLOAT8OID,		FLOAT8OID, FLOAT8OID,
								 BOOLOID,		 TIMESTAMPTZOID, TIMESTAMPTZOID};

/* In a short period the slice is a constant, and the planner leaves out the sort. */
static const HistoryQuery parts = {
	"activity",
	"SELECT CASE WHEN ($1).by_the_hour THEN period_start ELSE ($1).since END AS slice,"
	"       queue, node_id, account, weight, jobs, cost, round_robin, timed_jobs, held_seconds,"
	"       present_seconds, weight_seconds, wanting_seconds, missed_jobs, contested_jobs, heard,"
	"       first_at, last_at"
	" FROM fairsched.activity_in($1)"
	" WHERE ($1).since < ($1).until AND ($2 IS NULL OR queue = $2)"
	" ORDER BY slice",
	part_types, lengthof(part_types), history_pass_part};

static void
history_check_columns(DestReceiver *self, int operation, TupleDesc descriptor)
{
	const HistoryQuery *query = ((HistoryReceiver *) self)->query;

	Assert(descriptor->natts == query->ncolumns);
	for (int i = 0; i < query->ncolumns; i++)
	{
		if (TupleDescAttr(descriptor, i)->atttypid != query->types[i])
			catalog_report_damage(query->source);
	}
}

static bool
history_receive(TupleTableSlot *slot, DestReceiver *self)
{
	HistoryReceiver *receiver = (HistoryReceiver *) self;
	MemoryContext	 caller;

	slot_getallattrs(slot);
	caller = MemoryContextSwitchTo(receiver->row_context);
	receiver->query->pass_row(receiver->reader, slot->tts_values, slot->tts_isnull);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(receiver->row_context);
	return true;
}

static void
history_do_nothing(DestReceiver *self)
{
}

static void
history_run(const HistoryQuery *query, ParamListInfo parameters, HistoryReader *reader)
{
	HistoryReceiver receiver = {
		{history_receive, history_check_columns, history_do_nothing, history_do_nothing, DestTuplestore},
		query,
		reader,
		AllocSetContextCreate(CurrentMemoryContext, "fairsched history", ALLOCSET_DEFAULT_SIZES)};
	SPIExecuteOptions options = {.params = parameters, .read_only = true, .dest = &receiver.base};
	int				  status = SPI_execute_extended(query->sql, &options);

	if (status < 0)
		elog(ERROR, "could not run \"%s\": %s", query->sql, SPI_result_code_string(status));
}

/*
 * Passes on each account_power that a queue has of its own, every registered
 * node, and then the parts of what nodes did in a fairsched.period, slice by
 * slice.  The queue may be NULL for all.
 */
void
history_read(HistoryReader *reader, Datum period, const text *queue)
{
	HeapTupleHeader row = DatumGetHeapTupleHeader(period);
	ParamListInfo	parameters = makeParamList(2);

	parameters->params[0] =
		(ParamExternData){PointerGetDatum(row), false, PARAM_FLAG_CONST, HeapTupleHeaderGetTypeId(row)};
	parameters->params[1] =
		(ParamExternData){PointerGetDatum(queue), queue == NULL, PARAM_FLAG_CONST, TEXTOID};

	SPI_connect();
	history_run(&powers, NULL, reader);
	history_run(&nodes, NULL, reader);
	history_run(&parts, parameters, reader);
	SPI_finish();
}
