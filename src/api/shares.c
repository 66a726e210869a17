/*
 * shares.c
 *     The SQL function on which the analytics stand.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "api/api.h"
#include "engine/analytics/dues.h"

static HeapTuple
shares_form_row(TupleDesc descriptor, const NodeShare *share)
{
	bool  nulls[19] = {0};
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
	Datum			 period = arg_required(ARG(0, "p")).value;
	Oid				 type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
	TupleDesc		 descriptor = lookup_rowtype_tupdesc_copy(type, -1);
	ArrayBuildState *shares = initArrayResult(type, CurrentMemoryContext, true);
	Dues			*dues;
	NodeShare		 share;

	call_use_shared_memory();
	dues = dues_compile(period, PG_ARGISNULL(1) ? NULL : PG_GETARG_TEXT_PP(1));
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
