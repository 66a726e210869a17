/*
 * shares.c
 *     The SQL functions on which the analytics stand.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/arrayaccess.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "api/api.h"
#include "api/shares.h"
#include "engine/analytics/excerpt.h"
#include "engine/analytics/fairness.h"
#include "engine/analytics/project_claims.h"
#include "store/catalog.h"

static const Oid period_types[] = {TIMESTAMPTZOID, TIMESTAMPTZOID, TIMESTAMPTZOID, TIMESTAMPTZOID, BOOLOID};

static const Oid share_types[] = {TEXTOID,	 TEXTOID,	FLOAT8OID, INT8OID,	  FLOAT8OID, FLOAT8OID, FLOAT8OID,
								  FLOAT8OID, FLOAT8OID, BOOLOID,   BOOLOID,	  BOOLOID,	 FLOAT8OID, FLOAT8OID,
								  FLOAT8OID, TEXTOID,	FLOAT8OID, FLOAT8OID, BOOLOID};

typedef struct ShareArray
{
	ShareSource	  source;
	AnyArrayType *array;
	TupleDesc	  descriptor;
	array_iter	  iterator;
	int			  next;
} ShareArray;

/* A copy of a composite type's descriptor, which must have these columns. */
static TupleDesc
shares_describe(Oid type, const Oid *column_types, int columns)
{
	TupleDesc descriptor = lookup_rowtype_tupdesc_copy(type, -1);

	rows_check_columns(descriptor, columns);
	for (int i = 0; i < columns; i++)
	{
		if (TupleDescAttr(descriptor, i)->atttypid != column_types[i])
			catalog_report_damage(get_rel_name(get_typ_typrelid(type)));
	}
	return descriptor;
}

/* For a node_share, or a period, which has fewer columns. */
static void
shares_deform(HeapTupleHeader row, TupleDesc descriptor, Datum *values)
{
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};
	bool		  nulls[lengthof(share_types)];

	Assert(descriptor->natts <= (int) lengthof(nulls));
	heap_deform_tuple(&tuple, descriptor, values, nulls);
	if (memchr(nulls, true, descriptor->natts) != NULL)
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("a period or a share must have no null column")));
}

static Period
shares_read_period(Arg arg)
{
	HeapTupleHeader row = DatumGetHeapTupleHeader(arg_required(arg).value);
	Datum			values[lengthof(period_types)];

	shares_deform(row, shares_describe(HeapTupleHeaderGetTypeId(row), period_types, lengthof(period_types)),
				  values);
	return (Period){DatumGetTimestampTz(values[0]), DatumGetTimestampTz(values[1]),
					DatumGetTimestampTz(values[2]), DatumGetTimestampTz(values[3]), DatumGetBool(values[4])};
}

static void
shares_read_row(HeapTupleHeader row, TupleDesc descriptor, NodeShare *share)
{
	Datum values[lengthof(share_types)];

	shares_deform(row, descriptor, values);
	*share =
		(NodeShare){.queue = DatumGetTextPP(values[0]),
					.node_id = DatumGetTextPP(values[1]),
					.weight = DatumGetFloat8(values[2]),
					.jobs = DatumGetInt64(values[3]),
					.share = DatumGetFloat8(values[4]),
					.fair_share = DatumGetFloat8(values[5]),
					.work = DatumGetFloat8(values[6]),
					.due = DatumGetFloat8(values[7]),
					.could_take = DatumGetFloat8(values[8]),
					.findings = {DatumGetBool(values[9]), DatumGetBool(values[10]), DatumGetBool(values[11])},
					.present_seconds = DatumGetFloat8(values[12]),
					.wanting_seconds = DatumGetFloat8(values[13]),
					.capacity = DatumGetFloat8(values[14]),
					.account = DatumGetTextPP(values[15]),
					.due_by_weight = DatumGetFloat8(values[16]),
					.surplus = DatumGetFloat8(values[17]),
					.pooled = DatumGetBool(values[18])};
}

static bool
shares_next(ShareSource *source, NodeShare *share)
{
	ShareArray *shares = (ShareArray *) source;
	Arg			row = {.name = "shares"};

	CHECK_FOR_INTERRUPTS();
	if (shares->next == source->count)
	{
		shares->next = 0;
		return false;
	}
	if (shares->next == 0)
		array_iter_setup(&shares->iterator, shares->array);
	row.value = array_iter_next(&shares->iterator, &row.isnull, shares->next++, -1, false, TYPALIGN_DOUBLE);
	shares_read_row(DatumGetHeapTupleHeader(arg_required(row).value), shares->descriptor, share);
	return true;
}

/* PL/pgSQL passes its arrays expanded, and to flatten one would copy it. */
ShareSource *
shares_open(AnyArrayType *shares)
{
	ShareArray *opened = palloc(sizeof(ShareArray));

	*opened = (ShareArray){{shares_next, ArrayGetNItems(AARR_NDIM(shares), AARR_DIMS(shares))},
						   shares,
						   shares_describe(AARR_ELEMTYPE(shares), share_types, lengthof(share_types))};
	return &opened->source;
}

HeapTuple
shares_form_row(TupleDesc descriptor, const NodeShare *share)
{
	bool  nulls[lengthof(share_types)] = {0};
	Datum values[] = {PointerGetDatum(share->queue),
					  PointerGetDatum(share->node_id),
					  Float8GetDatum(share->weight),
					  Int64GetDatum(share->jobs),
					  Float8GetDatum(share->share),
					  Float8GetDatum(share->fair_share),
					  Float8GetDatum(share->work),
					  Float8GetDatum(share->due),
					  Float8GetDatum(share->could_take),
					  BoolGetDatum(share->findings.overserved),
					  BoolGetDatum(share->findings.neglected),
					  BoolGetDatum(share->findings.starved),
					  Float8GetDatum(share->present_seconds),
					  Float8GetDatum(share->wanting_seconds),
					  Float8GetDatum(share->capacity),
					  PointerGetDatum(share->account),
					  Float8GetDatum(share->due_by_weight),
					  Float8GetDatum(share->surplus),
					  BoolGetDatum(share->pooled)};

	rows_check_columns(descriptor, lengthof(values));
	return heap_form_tuple(descriptor, values, nulls);
}

SQL_FUNCTION(shares_in, v1)
{
	Period			 period = shares_read_period(ARG(0, "p"));
	Oid				 type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
	TupleDesc		 descriptor = shares_describe(type, share_types, lengthof(share_types));
	ArrayBuildState *shares = initArrayResult(type, CurrentMemoryContext, true);
	Dues			*dues;
	NodeShare		 share;

	call_use_shared_memory();
	dues = dues_begin(&period, 1, PG_ARGISNULL(1) ? NULL : PG_GETARG_TEXT_PP(1));
	dues_compile(dues);
	while (dues_next(dues, &share))
	{
		HeapTuple row = shares_form_row(descriptor, &share);

		CHECK_FOR_INTERRUPTS();
		accumArrayResult(shares, HeapTupleGetDatum(row), false, type, CurrentMemoryContext);
		heap_freetuple(row);
	}
	dues_free(dues);
	return makeArrayResult(shares, CurrentMemoryContext);
}

/* Returns a fairness_step for each queue, or just its fairness if the period is NULL.  Frees the sums. */
static void
shares_return_fairness(FunctionCallInfo fcinfo, FairnessSums *sums, const Period *period)
{
	int		 skipped = period != NULL ? 0 : 2;
	Fairness figures;

	while (fairness_next(sums, &figures))
	{
		bool  nulls[15] = {[5] = isnan(figures.jain_index),
						   [6] = isnan(figures.gini),
						   [13] = isnan(figures.jain_by_weight),
						   [14] = isnan(figures.concentration)};
		Datum values[] = {TimestampTzGetDatum(period != NULL ? period->since : 0),
						  TimestampTzGetDatum(period != NULL ? period->until : 0),
						  PointerGetDatum(figures.queue),
						  Int64GetDatum(figures.nodes),
						  Int64GetDatum(figures.jobs),
						  Float8GetDatum(figures.jain_index),
						  Float8GetDatum(figures.gini),
						  Float8GetDatum(figures.top_node_share),
						  Float8GetDatum(figures.top_decile_share),
						  Int64GetDatum(figures.starved_nodes),
						  CStringGetTextDatum(figures.verdict),
						  Float8GetDatum(figures.excess_share),
						  Int64GetDatum(figures.neglected_nodes),
						  Float8GetDatum(figures.jain_by_weight),
						  Float8GetDatum(figures.concentration)};

		rows_add(fcinfo, values + skipped, nulls + skipped, (int) lengthof(values) - skipped);
	}
	fairness_free(sums);
}

SQL_FUNCTION(fairness_of, v1)
{
	ShareSource	 *shares = shares_open(PG_GETARG_ANY_ARRAY_P(0));
	FairnessSums *sums = fairness_begin();
	NodeShare	  share;

	while (shares->next(shares, &share))
		fairness_add(sums, &share);
	shares_return_fairness(fcinfo, sums, NULL);
	return rows_done(fcinfo);
}

SQL_FUNCTION(fairness_in, v1)
{
	Items	steps = arg_array(ARG(0, "steps"));
	Period *periods = palloc(steps.count * sizeof(Period));
	Dues   *dues;

	call_use_shared_memory();
	for (int i = 0; i < steps.count; i++)
		periods[i] = shares_read_period(steps.items[i]);

	dues = dues_begin(periods, steps.count, PG_ARGISNULL(1) ? NULL : PG_GETARG_TEXT_PP(1));
	for (int i = 0; i < steps.count; i++)
	{
		FairnessSums *sums = fairness_begin();
		NodeShare	  share;

		dues_compile(dues);
		while (dues_next(dues, &share))
			fairness_add(sums, &share);
		shares_return_fairness(fcinfo, sums, &periods[i]);
	}
	dues_free(dues);
	return rows_done(fcinfo);
}

SQL_FUNCTION(keep_excerpt, v1)
{
	Period period = shares_read_period(ARG(0, "p"));
	int32  max_leases = DatumGetInt32(arg_required(ARG(2, "max_leases")).value);

	call_use_shared_memory();
	excerpt_keep(&period, PG_ARGISNULL(1) ? NULL : PG_GETARG_TEXT_PP(1), max_leases);
	PG_RETURN_VOID();
}

SQL_FUNCTION(forget_excerpt, v1)
{
	excerpt_forget();
	PG_RETURN_VOID();
}

SQL_FUNCTION(project_claims, v1)
{
	ProjectClaims *claims;
	ProjectClaim   claim;

	call_use_shared_memory();
	claims = project_claims_compile(PG_GETARG_TIMESTAMPTZ(0), PG_GETARG_TIMESTAMPTZ(1), PG_GETARG_TEXT_PP(2));
	while (project_claims_next(claims, &claim))
	{
		bool  nulls[7] = {0};
		Datum values[] = {PointerGetDatum(claim.project),	Int32GetDatum(claim.slice),
						  TimestampTzGetDatum(claim.since), TimestampTzGetDatum(claim.until),
						  Float8GetDatum(claim.used),		Float8GetDatum(claim.backlog),
						  Float8GetDatum(claim.part)};

		rows_add(fcinfo, values, nulls, lengthof(values));
	}
	project_claims_free(claims);
	return rows_done(fcinfo);
}
