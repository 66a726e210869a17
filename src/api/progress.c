/*
 * progress.c
 *     The SQL functions with which a node saves its work on a job, and takes it up.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "api/api.h"
#include "engine/leasing/progress.h"

SQL_FUNCTION(save_progress, v1)
{
	const pg_uuid_t *lease_id = DatumGetUUIDP(arg_required(ARG(0, "lease_id")).value);
	Progress progress = {.fraction = {Float8GetDatum(arg_number(ARG(1, "progress"), 0, 1)), PG_ARGISNULL(1)},
						 .checkpoint = arg_document(ARG(2, "checkpoint"))};
	bool	 saved;

	call_begin_writing("save_progress()");
	saved = progress_save(lease_id, progress);
	call_end();
	PG_RETURN_BOOL(saved);
}

static void
progress_add_row(FunctionCallInfo fcinfo, const LeaseDetails *details)
{
	const Progress *progress = &details->progress;
	Datum values[] = {CStringGetTextDatum(details->project), progress->fraction.value, progress->checkpoint,
					  details->inputs, TimestampTzGetDatum(details->ends_at)};
	bool  nulls[5] = {[1] = progress->fraction.isnull, [2] = !progress->checkpoint, [3] = !details->inputs};

	rows_add(fcinfo, values, nulls, lengthof(values));
}

SQL_FUNCTION(lease_details, v1)
{
	const pg_uuid_t *lease_id = DatumGetUUIDP(arg_required(ARG(0, "lease_id")).value);
	LeaseDetails	 details;

	call_begin_reading();
	if (progress_read(lease_id, &details))
		progress_add_row(fcinfo, &details);
	call_end();
	return rows_done(fcinfo);
}
