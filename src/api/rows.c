/*
 * rows.c
 *     Returns sets of rows.
 *
 * All of a call's work is done before its first row is returned, so a caller
 * that reads only some rows cannot leave it half done.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "api/api.h"

static ReturnSetInfo *
rows_destination(FunctionCallInfo fcinfo)
{
	ReturnSetInfo *destination = (ReturnSetInfo *) fcinfo->resultinfo;

	if (destination == NULL || !IsA(destination, ReturnSetInfo) ||
		!(destination->allowedModes & SFRM_Materialize))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("set-valued function called in context that cannot accept a set")));
	return destination;
}

void
rows_check_columns(TupleDesc descriptor, int columns)
{
	if (descriptor == NULL || descriptor->natts != columns)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("the function's SQL definition does not match the fairsched library"),
						errhint("Run ALTER EXTENSION fairsched UPDATE.")));
}

/* The tuplestore is made for the first row, since most requests of an idle fleet return none. */
void
rows_add(FunctionCallInfo fcinfo, Datum *values, bool *nulls, int columns)
{
	ReturnSetInfo *destination = rows_destination(fcinfo);

	if (destination->setResult == NULL)
		InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	rows_check_columns(destination->setDesc, columns);
	tuplestore_putvalues(destination->setResult, destination->setDesc, values, nulls);
}

Datum
rows_done(FunctionCallInfo fcinfo)
{
	rows_destination(fcinfo)->returnMode = SFRM_Materialize;
	return (Datum) 0;
}

/* For a function that returns one record. */
Datum
rows_single(FunctionCallInfo fcinfo, Datum *values, bool *nulls, int columns)
{
	TupleDesc descriptor;

	get_call_result_type(fcinfo, NULL, &descriptor);
	rows_check_columns(descriptor, columns);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, nulls));
}

Datum
rows_text(const char *text, bool *isnull)
{
	*isnull = text == NULL;
	return text == NULL ? (Datum) 0 : CStringGetTextDatum(text);
}
