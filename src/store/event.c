/*
 * event.c
 *     The table "events".
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "shared/gaps.h"
#include "store/catalog.h"
#include "store/event.h"
#include "store/row.h"
#include "store/table.h"

static const Column columns[] = {
	COLUMN(Event, at, TIMESTAMP),  COLUMN(Event, kind, TEXT),  COLUMN(Event, node_id, TEXT),
	COLUMN(Event, queue, TEXT),	   COLUMN(Event, actor, TEXT), COLUMN(Event, detail, JSONB),
	COLUMN(Event, event_id, INT8),
};

static Table	events = TABLE("events", Event, columns, "events_pkey");
static Sequence event_ids = {"event_ids"};

/* to_jsonb() learns the type of its argument from the expression that calls it. */
static Jsonb *
event_to_jsonb(Oid type, Datum value)
{
	FmgrInfo function;

	fmgr_info(F_TO_JSONB, &function);
	fmgr_info_set_expr((Node *) makeFuncExpr(F_TO_JSONB, JSONBOID,
											 list_make1(makeNullConst(type, -1, InvalidOid)), InvalidOid,
											 InvalidOid, COERCE_EXPLICIT_CALL),
					   &function);
	return DatumGetJsonbP(FunctionCall1(&function, value));
}

static void
event_open_details(Event *event)
{
	if (event->details == NULL)
		pushJsonbValue(&event->details, WJB_BEGIN_OBJECT, NULL);
}

/* Adds a field to the event's detail. */
void
event_add(Event *event, const char *name, Oid type, Datum value)
{
	JsonbValue key = {.type = jbvString, .val.string = {(int) strlen(name), pstrdup(name)}};
	JsonbValue field;

	JsonbToJsonbValue(event_to_jsonb(type, value), &field);
	event_open_details(event);
	pushJsonbValue(&event->details, WJB_KEY, &key);
	pushJsonbValue(&event->details, WJB_VALUE, &field);
}

/* Adds nothing if the value is NULL. */
void
event_add_text(Event *event, const char *name, const char *value)
{
	if (value != NULL)
		event_add(event, name, TEXTOID, CStringGetTextDatum(value));
}

void
event_record(Event *event)
{
	event_open_details(event);
	event->detail = JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&event->details, WJB_END_OBJECT, NULL)));
	event->at = GetCurrentTimestamp();
	event->event_id = catalog_next_value(&event_ids);
	row_insert(&events, event);
	gaps_note_entry(GAPS_EVENTS, event->at);
}
