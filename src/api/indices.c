/*
 * indices.c
 *     The figures of the summary that need a sort, which is slow in SQL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/float.h"

#include "api/api.h"
#include "policy/due.h"

typedef struct Amounts
{
	double *values; /* a copy, which may be reordered */
	int		count;
} Amounts;

static Amounts
indices_amounts(Datum argument)
{
	ArrayType *array = DatumGetArrayTypePCopy(argument);

	Assert(ARR_ELEMTYPE(array) == FLOAT8OID);
	if (array_contains_nulls(array))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("amounts must not be null")));
	return (Amounts){(double *) ARR_DATA_PTR(array), ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array))};
}

static int
indices_compare(const void *a, const void *b)
{
	return float8_cmp_internal(*(const double *) a, *(const double *) b);
}

static Amounts
indices_sorted_amounts(Datum argument)
{
	Amounts amounts = indices_amounts(argument);

	qsort(amounts.values, amounts.count, sizeof(double), indices_compare);
	return amounts;
}

SQL_FUNCTION(gini, v1)
{
	Amounts amounts = indices_sorted_amounts(PG_GETARG_DATUM(0));
	double	sum = 0;
	double	ranked = 0;

	for (int i = 0; i < amounts.count; i++)
	{
		sum += amounts.values[i];
		ranked += (i + 1) * amounts.values[i];
	}
	PG_RETURN_FLOAT8(sum != 0 ? Max((2 * ranked / sum - 1) / amounts.count - 1, 0) : 0);
}

SQL_FUNCTION(top_decile, v1)
{
	Amounts amounts = indices_sorted_amounts(PG_GETARG_DATUM(0));
	double	sum = 0;

	if (amounts.count == 0)
		PG_RETURN_NULL();
	for (int i = 1; i <= (amounts.count + 9) / 10; i++)
		sum += amounts.values[amounts.count - i];
	PG_RETURN_FLOAT8(sum);
}

SQL_FUNCTION(best_served, v1)
{
	Amounts		work = indices_amounts(PG_GETARG_DATUM(0));
	Amounts		due = indices_amounts(PG_GETARG_DATUM(1));
	DuePortion *portions = palloc(work.count * sizeof(DuePortion));

	if (work.count != due.count)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("work and due_by_weight must be of one length")));
	for (int i = 0; i < work.count; i++)
		portions[i] = (DuePortion){work.values[i], due.values[i]};
	PG_RETURN_FLOAT8(due_best_served(portions, work.count));
}
