/*
 * event.h
 *     The table "events".
 */
#ifndef FAIRSCHED_EVENT_H
#define FAIRSCHED_EVENT_H

#include "storage/itemptr.h"
#include "utils/jsonb.h"

#include "clock.h"

/* The caller fills in kind, and those of node_id, queue and actor that apply. */
typedef struct Event
{
	ItemPointerData	 tid;
	TimestampTz		 at;
	const char		*kind;
	const char		*node_id;
	const char		*queue;
	const char		*actor;
	Datum			 detail;
	int64			 event_id;
	JsonbParseState *details; /* until it is recorded */
} Event;

extern void event_add(Event *event, const char *name, Oid type, Datum value);
extern void event_add_text(Event *event, const char *name, const char *value);
extern void event_record(Event *event);

#endif
