/*
 * shares.c
 *     The SQL functions on which the analytics stand.
 */
#include "postgres.h"

#include "access/tupmacs.h"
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

#define PERIOD_COLUMNS 5
#define SHARE_COLUMNS  19

typedef struct ShareArray
{
	ShareSource	  source;
	AnyArrayType *array;
	array_iter	  iterator;
	int			  next;
} ShareArray;

/* A node_share's columns between its texts, as they lie in a row.  The charts read each share a dozen times. */
typedef struct ShareMiddle
{
	float8 weight;
	int64  jobs;
	float8 share;
	float8 fair_share;
	float8 work;
	float8 due;
	float8 could_take;
	bool   overserved;
	bool   neglected;
	bool   starved;
	float8 present_seconds;
	float8 wanting_seconds;
	float8 capacity;
} ShareMiddle;

typedef struct ShareEnd
{
	float8 due_by_weight;
	float8 surplus;
	bool   pooled;
} ShareEnd;

static void
shares_check_type(Oid type, int columns)
{
	TupleDesc descriptor = lookup_rowtype_tupdesc(type, -1);

	rows_check_columns(descriptor, columns);
	ReleaseTupleDesc(descriptor);
}

/* Returns where the row's columns begin.  None of them may be NULL. */
static const char *
shares_columns(HeapTupleHeader row, int columns)
{
	if ((row->t_infomask & HEAP_HASNULL) != 0 || (int) HeapTupleHeaderGetNatts(row) < columns)
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("a period or a share must have no null column")));
	return (const char *) row + row->t_hoff;
}

/* The struct is laid out as the row is. */
static Period
shares_read_period(Arg arg)
{
	HeapTupleHeader row = DatumGetHeapTupleHeader(arg_required(arg).value);
	Period			period = {0};

	shares_check_type(HeapTupleHeaderGetTypeId(row), PERIOD_COLUMNS);
	memcpy(&period, shares_columns(row, PERIOD_COLUMNS), offsetof(Period, by_the_hour) + sizeof(bool));
	return period;
}

/* Moves the offset past it. */
static inline const text *
shares_read_text(const char *columns, uintptr_t *offset)
{
	uintptr_t start = att_align_pointer(*offset, TYPALIGN_INT, -1, columns + *offset);

	*offset = start + VARSIZE_ANY(columns + start);
	return DatumGetTextPP(PointerGetDatum(columns + start));
}

static void
shares_read_row(HeapTupleHeader row, NodeShare *share)
{
	const char		  *columns = shares_columns(row, SHARE_COLUMNS);
	uintptr_t		   offset = 0;
	const text		  *queue = shares_read_text(columns, &offset);
	const text		  *node_id = shares_read_text(columns, &offset);
	const ShareMiddle *middle = (const ShareMiddle *) (columns + DOUBLEALIGN(offset));
	const text		  *account;
	const ShareEnd	  *end;

	offset = DOUBLEALIGN(offset) + sizeof(ShareMiddle);
	account = shares_read_text(columns, &offset);
	end = (const ShareEnd *) (columns + DOUBLEALIGN(offset));

	*share = (NodeShare){.queue = queue,
						 .node_id = node_id,
						 .weight = middle->weight,
						 .jobs = middle->jobs,
						 .share = middle->share,
						 .fair_share = middle->fair_share,
						 .work = middle->work,
						 .due = middle->due,
						 .could_take = middle->could_take,
						 .findings = {middle->overserved, middle->neglected, middle->starved},
						 .present_seconds = middle->present_seconds,
						 .wanting_seconds = middle->wanting_seconds,
						 .capacity = middle->capacity,
						 .account = account,
						 .due_by_weight = end->due_by_weight,
						 .surplus = end->surplus,
						 .pooled = end->pooled};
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
	shares_read_row(DatumGetHeapTupleHeader(arg_required(row).value), share);
	return true;
}

/* PL/pgSQL passes its arrays expanded, and to flatten one would copy it. */
ShareSource *
shares_open(AnyArrayType *shares)
{
	ShareArray *opened = palloc(sizeof(ShareArray));

	shares_check_type(AARR_ELEMTYPE(shares), SHARE_COLUMNS);
	*opened = (ShareArray){{shares_next, ArrayGetNItems(AARR_NDIM(shares), AARR_DIMS(shares))}, shares};
	return &opened->source;
}

HeapTuple
shares_form_row(TupleDesc descriptor, const NodeShare *share)
{
	bool  nulls[SHARE_COLUMNS] = {0};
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
	TupleDesc		 descriptor = lookup_rowtype_tupdesc_copy(type, -1);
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
