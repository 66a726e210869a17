/*
 * audit.c
 *     Records an admin's call in "events".
 */
#include "postgres.h"

#include "miscadmin.h"

#include "api/api.h"
#include "api/audit.h"
#include "store/event.h"

/*
 * Ends a void function whose first argument is the node or the queue, or else
 * one of the details.  The event takes its kind and the names of its details
 * from the SQL definition.  if_not_exists says nothing of what was done.
 */
Datum
audit_end_call(FunctionCallInfo fcinfo, const char *node_id, const char *queue)
{
	Signature signature = arg_signature(fcinfo);
	Event	  event = {.kind = signature.function,
					   .node_id = node_id,
					   .queue = queue,
					   .actor = GetUserNameFromId(GetUserId(), false)};

	for (int i = node_id != NULL || queue != NULL ? 1 : 0; i < PG_NARGS(); i++)
	{
		if (!PG_ARGISNULL(i) && strcmp(signature.names[i], "if_not_exists") != 0)
			event_add(&event, signature.names[i], signature.types[i], PG_GETARG_DATUM(i));
	}
	event_record(&event);
	call_end();
	PG_RETURN_VOID();
}

/* Ends a void function that found nothing to do. */
Datum
audit_skip_call(void)
{
	call_end();
	PG_RETURN_VOID();
}
