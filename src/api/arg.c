/*
 * arg.c
 *     Checks the arguments of SQL-callable functions.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "api/api.h"
#include "bounds.h"
#include "compat.h"
#include "settings.h"

static void
arg_report_range(Arg arg, const char *requirement)
{
	ereport(ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must be %s", arg.name, requirement)));
}

/* Without fetching or decompressing the value. */
static void
arg_check_size(Arg arg, Size limit, const char *hint)
{
	Size size = toast_raw_datum_size(arg.value) - VARHDRSZ;

	if (size > limit)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("%s is too large: %zu bytes, where the limit is %zu", arg.name, size, limit),
						hint != NULL ? errhint("%s", hint) : 0));
}

/* The function as SQL defines it. */
Signature
arg_signature(FunctionCallInfo fcinfo)
{
	HeapTuple function = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	Signature signature;
	char	 *modes;

	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	signature.function = NameStr(((Form_pg_proc) GETSTRUCT(function))->proname);
	get_func_arg_info(function, &signature.types, &signature.names, &modes);
	return signature;
}

/* Finds an argument through the function's SQL definition.  One that it lacks is NULL. */
Arg
arg_named(FunctionCallInfo fcinfo, const char *name)
{
	char **names = arg_signature(fcinfo).names;

	for (int i = 0; i < PG_NARGS(); i++)
	{
		if (strcmp(names[i], name) == 0)
			return ARG(i, name);
	}
	return (Arg){.isnull = true, .name = name};
}

Arg
arg_required(Arg arg)
{
	if (arg.isnull)
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be null", arg.name)));
	return arg;
}

const char *
arg_name(Arg arg)
{
	const char *name;

	if (arg.isnull)
		return NULL;
	arg_check_size(arg, LIMIT_NAME_BYTES, NULL);
	name = TextDatumGetCString(arg.value);
	if (name[0] == '\0')
		arg_report_range(arg, "at least one character long");
	return name;
}

const char *
arg_required_name(Arg arg)
{
	return arg_name(arg_required(arg));
}

/* Begins a call whose first argument names what it acts on, and returns that name. */
const char *
arg_begin_writing(FunctionCallInfo fcinfo, const char *function, const char *argument)
{
	const char *name = arg_required_name(ARG(0, argument));

	call_begin_writing(function);
	return name;
}

const char *
arg_message(Arg arg)
{
	if (arg.isnull)
		return NULL;
	arg_check_size(arg, LIMIT_MESSAGE_BYTES, NULL);
	return TextDatumGetCString(arg.value);
}

/* A node's error.  To refuse a long one would leave its failure uncounted, so it is cut. */
const char *
arg_error(Arg arg)
{
	text *start;

	if (arg.isnull)
		return NULL;
	start = DatumGetTextPSlice(arg.value, 0, LIMIT_MESSAGE_BYTES + MAX_MULTIBYTE_CHAR_LEN);
	return pnstrdup(VARDATA(start),
					pg_mbcliplen(VARDATA(start), (int) (VARSIZE(start) - VARHDRSZ), LIMIT_MESSAGE_BYTES));
}

/* From 1 to max. */
int32
arg_count(Arg arg, int32 max)
{
	if (arg.isnull)
		return 0;
	if (DatumGetInt32(arg.value) < 1 || DatumGetInt32(arg.value) > max)
		arg_report_range(arg, max == PG_INT32_MAX ? "at least 1" : psprintf("between 1 and %d", max));
	return DatumGetInt32(arg.value);
}

int64
arg_index(Arg arg)
{
	if (arg.isnull)
		return 0;
	if (DatumGetInt64(arg.value) < 0)
		arg_report_range(arg, "at least 0");
	return DatumGetInt64(arg.value);
}

double
arg_number(Arg arg, double min, double max)
{
	double value = arg.isnull ? 0 : DatumGetFloat8(arg.value);

	if (!arg.isnull && (isnan(value) || value < min || value > max))
		arg_report_range(arg, psprintf("between %g and %g", min, max));
	return value;
}

double
arg_positive(Arg arg)
{
	double value = arg.isnull ? 0 : DatumGetFloat8(arg.value);

	if (!arg.isnull && (!isfinite(value) || value <= 0))
		arg_report_range(arg, "positive and finite");
	return value;
}

static const char *
arg_describe_duration(double seconds)
{
	int days = (int) (seconds / SECS_PER_DAY);

	if (days > 0)
		return psprintf(days == 1 ? "%d day" : "%d days", days);
	return seconds == 0 ? "0" : psprintf("%g millisecond", seconds * 1000);
}

/* The bounds are in seconds: 0 or a millisecond, and whole days. */
Duration
arg_duration(Arg arg, double min, double max)
{
	double seconds = arg.isnull ? 0 : clock_interval_seconds(DatumGetIntervalP(arg.value));

	if (!arg.isnull && (seconds < min || seconds > max))
		arg_report_range(
			arg, psprintf("between %s and %s", arg_describe_duration(min), arg_describe_duration(max)));
	return clock_micros(seconds);
}

Duration
arg_lease_duration(Arg arg)
{
	return arg_duration(arg, 0.001, LIMIT_LEASE_SECONDS);
}

/* Any length will do, since max_wait cuts it short. */
Duration
arg_wait(Arg arg)
{
	double seconds = arg.isnull ? 0 : clock_interval_seconds(DatumGetIntervalP(arg.value));

	if (seconds < 0)
		arg_report_range(arg, "at least 0");
	return clock_micros(seconds);
}

TimestampTz
arg_time(Arg arg)
{
	if (arg.isnull)
		return 0;
	if (TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(arg.value)))
		arg_report_range(arg, "finite");
	return DatumGetTimestampTz(arg.value);
}

/* A payload or a result. */
Datum
arg_document(Arg arg)
{
	if (arg.isnull)
		return (Datum) 0;
	arg_check_size(arg, settings.max_payload_size,
				   "Store large data elsewhere and pass a reference, or raise fairsched.max_payload_size.");
	return PointerGetDatum(PG_DETOAST_DATUM_PACKED(arg.value));
}

Datum
arg_labels(Arg arg)
{
	Jsonb *labels;

	if (arg.isnull)
		return (Datum) 0;
	arg_check_size(arg, LIMIT_LABELS_BYTES, NULL);
	labels = DatumGetJsonbP(arg.value);
	if (!JB_ROOT_IS_OBJECT(labels))
		arg_report_range(arg, "a JSON object");
	return JsonbPGetDatum(labels);
}

Items
arg_array(Arg arg)
{
	ArrayType  *array;
	Items		result = {NULL, 0};
	const char *name;
	Datum	   *values;
	bool	   *nulls;
	int16		length;
	bool		by_value;
	char		alignment;

	if (arg.isnull)
		return result;

	array = DatumGetArrayTypeP(arg.value);
	if (ARR_NDIM(array) > 1)
		arg_report_range(arg, "an array of one dimension");
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > LIMIT_BATCH_ITEMS)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("%s has %d items, where the limit is %d", arg.name, ARR_DIMS(array)[0],
							   LIMIT_BATCH_ITEMS),
						errhint("Split it over several calls.")));

	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &values, &nulls,
					  &result.count);

	name = psprintf("an item of %s", arg.name);
	result.items = palloc(result.count * sizeof(Arg));
	for (int i = 0; i < result.count; i++)
		result.items[i] = (Arg){values[i], nulls[i], name};
	return result;
}

pg_uuid_t *
arg_lease_ids(Items items)
{
	pg_uuid_t *lease_ids = palloc(items.count * sizeof(pg_uuid_t));

	for (int i = 0; i < items.count; i++)
		lease_ids[i] = *DatumGetUUIDP(arg_required(items.items[i]).value);
	return lease_ids;
}

static const Resettable *
arg_find_resettable(const char *name, const Resettable *resettable, int count)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < count; i++)
	{
		if (strcmp(name, resettable[i].arg.name) == 0)
			return &resettable[i];
		appendStringInfo(&names, "%s%s", i > 0 ? ", " : "", resettable[i].arg.name);
	}
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("\"%s\" cannot be reset", name),
					errhint("These can: %s.", names.data)));
}

/* Sets the flag of each setting that the array names. */
void
arg_resets(Arg arg, const Resettable *resettable, int count)
{
	Items names = arg_array(arg);

	for (int i = 0; i < names.count; i++)
	{
		const Resettable *setting = arg_find_resettable(arg_required_name(names.items[i]), resettable, count);

		if (!setting->arg.isnull)
			arg_report_range(setting->arg, "either set or reset, not both");
		*setting->reset = true;
	}
}
