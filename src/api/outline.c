/*
 * outline.c
 *     The SQL functions that cut an array of shares down to what the report draws.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "api/api.h"
#include "api/shares.h"
#include "engine/analytics/amounts.h"

#define CURVE_POINTS 200

static ShareSource *
outline_source(FunctionCallInfo fcinfo)
{
	return shares_open(PG_GETARG_ANY_ARRAY_P(0));
}

/* Returns them in an array of the first argument's type. */
static Datum
outline_return_shares(FunctionCallInfo fcinfo, const NodeShare *shares, int count)
{
	Oid				 type = AARR_ELEMTYPE(PG_GETARG_ANY_ARRAY_P(0));
	TupleDesc		 descriptor = lookup_rowtype_tupdesc_copy(type, -1);
	ArrayBuildState *array = initArrayResult(type, CurrentMemoryContext, true);

	for (int i = 0; i < count; i++)
		accumArrayResult(array, HeapTupleGetDatum(shares_form_row(descriptor, &shares[i])), false, type,
						 CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

static void
outline_return_group(FunctionCallInfo fcinfo, int place, const ShareGroup *group)
{
	bool  nulls[13] = {[1] = group->name == NULL};
	Datum values[] = {Int32GetDatum(place),
					  PointerGetDatum(group->name),
					  Int64GetDatum(group->nodes),
					  Int64GetDatum(group->jobs),
					  Int64GetDatum(group->overserved),
					  Int64GetDatum(group->neglected),
					  Int64GetDatum(group->starved),
					  Float8GetDatum(group->share),
					  Float8GetDatum(group->fair_share),
					  Float8GetDatum(group->work),
					  Float8GetDatum(group->due),
					  Float8GetDatum(group->due_by_weight),
					  Float8GetDatum(group->capacity)};

	rows_add(fcinfo, values, nulls, lengthof(values));
}

static void
outline_return_tiers(FunctionCallInfo fcinfo, const ShareGroup *tiers)
{
	for (int i = 0; i < OUTLINE_TIERS; i++)
	{
		if (tiers[i].nodes > 0)
			outline_return_group(fcinfo, i + 1, &tiers[i]);
	}
}

SQL_FUNCTION(outline_groups, v1)
{
	ShareSource *source = outline_source(fcinfo);
	const char	*grouped_by = text_to_cstring(PG_GETARG_TEXT_PP(1));
	ListCell	*cell;

	if (strcmp(grouped_by, "bar") == 0)
	{
		ShareGroup bars[OUTLINE_MAX_BARS];
		int		   count = outline_bars(source, bars);

		for (int i = 0; i < count; i++)
			outline_return_group(fcinfo, i + 1, &bars[i]);
	}
	else if (strcmp(grouped_by, "small") == 0)
	{
		ShareGroup small = outline_small_nodes(source);

		outline_return_group(fcinfo, 1, &small);
	}
	else if (strcmp(grouped_by, "account") == 0)
	{
		foreach(cell, outline_accounts(source))
			outline_return_group(fcinfo, foreach_current_index(cell) + 1, lfirst(cell));
	}
	else if (strcmp(grouped_by, "tier") == 0)
	{
		foreach(cell, outline_tiers(source))
			outline_return_tiers(fcinfo, lfirst(cell));
	}
	else
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("shares cannot be grouped by \"%s\"", grouped_by)));
	return rows_done(fcinfo);
}

SQL_FUNCTION(outline_busiest, v1)
{
	NodeShare busiest;
	bool	  found = outline_busiest(outline_source(fcinfo), &busiest);

	return outline_return_shares(fcinfo, &busiest, found ? 1 : 0);
}

SQL_FUNCTION(outline_furthest, v1)
{
	NodeShare furthest[OUTLINE_FURTHEST];
	int		  count = outline_furthest(outline_source(fcinfo), PG_GETARG_INT32(1), furthest);

	return outline_return_shares(fcinfo, furthest, count);
}

SQL_FUNCTION(outline_favoured, v1)
{
	ShareSource *source = outline_source(fcinfo);
	NodeShare	*favoured = palloc_extended(source->count * sizeof(NodeShare), MCXT_ALLOC_HUGE);
	int			 count = 0;
	double		 all_due = 0;
	NodeShare	 share;
	Datum		 values[2];
	bool		 nulls[2] = {0};

	while (source->next(source, &share))
	{
		all_due += share.due_by_weight;
		if (due_is_favoured(share.share, share.due_by_weight, share.surplus))
			favoured[count++] = share;
	}
	values[0] = outline_return_shares(fcinfo, favoured, count);
	values[1] = Float8GetDatum(all_due);
	pfree(favoured);
	return rows_single(fcinfo, values, nulls, lengthof(values));
}

SQL_FUNCTION(outline_curve, v1)
{
	ShareSource *source = outline_source(fcinfo);
	bool		 for_each_due = PG_GETARG_BOOL(1);
	double		*amounts = palloc(source->count * sizeof(double));
	int64		 count = 0;
	double		 sum = 0;
	NodeShare	 share;

	while (source->next(source, &share))
	{
		if (!for_each_due)
			amounts[count++] = share.share;
		else if (share.fair_share > 0)
			amounts[count++] = share.share / share.fair_share;
	}
	amounts_sort(amounts, count);

	for (int64 i = 0; i < count; i++)
	{
		sum += amounts[i];
		if ((i + 1) * CURVE_POINTS / count > i * CURVE_POINTS / count)
		{
			bool  nulls[2] = {0};
			Datum values[] = {Float8GetDatum((double) (i + 1) / (double) count), Float8GetDatum(sum)};

			rows_add(fcinfo, values, nulls, lengthof(values));
			sum = 0;
		}
	}
	pfree(amounts);
	return rows_done(fcinfo);
}
