/*
 * audit.c
 *     Records an admin's call in "events".
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_proc.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/syscache.h"

#include "api/api.h"
#include "api/audit.h"
#include "store/event.h"

/*
 * Ends a void function whose first argument is the node or the queue.  The
 * event takes its kind and the names of its details from the SQL definition.
 */
Datum
audit_end_call(FunctionCallInfo fcinfo, const char *node_id, const char *queue)
{
	Event	  event = {.node_id = node_id, .queue = queue, .actor = GetUserNameFromId(GetUserId(), false)};
	HeapTuple function = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	Oid		 *types;
	char	**names;
	char	 *modes;

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	event.kind = NameStr(((Form_pg_proc) GETSTRUCT(function))->proname);
	get_func_arg_info(function, &types, &names, &modes);

	for (int i = 1; i < PG_NARGS(); i++)
	{
		if (!PG_ARGISNULL(i))
			event_add(&event, names[i], types[i], PG_GETARG_DATUM(i));
	}
	event_record(&event);
	call_end();
	PG_RETURN_VOID();
}
