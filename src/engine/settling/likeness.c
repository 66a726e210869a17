/*
 * likeness.c
 *     Whether two results are the same but for rounding.
 *
 * They must have the same tokens, except that numbers a and b need only satisfy
 *
 *     |a - b| <= tolerance * max(|a|, |b|)
 *
 * That is worked out in numeric, since a JSON number need not fit a float.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/memutils.h"

#include "engine/settling/likeness.h"

static int
likeness_compare(Datum a, Datum b)
{
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, a, b));
}

/* The tolerance is at most 1, so opposite signs never agree.  With those ruled out, nothing can overflow. */
static bool
likeness_of_numbers(Datum a, Datum b, Datum tolerance)
{
	Datum zero = NumericGetDatum(int64_to_numeric(0));
	Datum difference;
	Datum larger;

	if (likeness_compare(a, zero) * likeness_compare(b, zero) < 0)
		return false;
	difference = DirectFunctionCall1(numeric_abs, DirectFunctionCall2(numeric_sub, a, b));
	larger = DirectFunctionCall2(numeric_larger, DirectFunctionCall1(numeric_abs, a),
								 DirectFunctionCall1(numeric_abs, b));
	return likeness_compare(difference, DirectFunctionCall2(numeric_mul, larger, tolerance)) <= 0;
}

/* A container's contents come as further tokens. */
static bool
likeness_of_values(const JsonbValue *a, const JsonbValue *b, Datum tolerance)
{
	if (a->type != b->type)
		return false;

	switch (a->type)
	{
		case jbvNumeric:
			return likeness_of_numbers(NumericGetDatum(a->val.numeric), NumericGetDatum(b->val.numeric),
									   tolerance);
		case jbvString:
			return a->val.string.len == b->val.string.len &&
				   memcmp(a->val.string.val, b->val.string.val, a->val.string.len) == 0;
		case jbvBool:
			return a->val.boolean == b->val.boolean;
		case jbvArray:
			return a->val.array.rawScalar == b->val.array.rawScalar &&
				   a->val.array.nElems == b->val.array.nElems;
		default:
			return true;
	}
}

static bool
likeness_of_documents(Jsonb *first, Jsonb *second, Datum tolerance)
{
	MemoryContext arithmetic =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched numbers", ALLOCSET_DEFAULT_SIZES);
	JsonbIterator *in_first = JsonbIteratorInit(&first->root);
	JsonbIterator *in_second = JsonbIteratorInit(&second->root);
	bool		   alike = true;

	while (alike)
	{
		JsonbValue		   a;
		JsonbValue		   b;
		JsonbIteratorToken token = JsonbIteratorNext(&in_first, &a, false);
		MemoryContext	   caller;

		CHECK_FOR_INTERRUPTS();
		if (token != JsonbIteratorNext(&in_second, &b, false))
			return false;
		if (token == WJB_DONE)
			break;
		if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
			continue;

		caller = MemoryContextSwitchTo(arithmetic);
		alike = likeness_of_values(&a, &b, tolerance);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(arithmetic);
	}
	return alike;
}

/* Either may be 0, for SQL's NULL.  It stops at the first difference, and keeps no memory. */
bool
likeness_within(Datum first, Datum second, double tolerance)
{
	MemoryContext context;
	MemoryContext caller;
	bool		  alike;

	Assert(tolerance >= 0 && tolerance <= 1);
	if (!first || !second)
		return first == second;

	context = AllocSetContextCreate(CurrentMemoryContext, "fairsched likeness", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(context);
	alike = likeness_of_documents(DatumGetJsonbP(first), DatumGetJsonbP(second),
								  DirectFunctionCall1(float8_numeric, Float8GetDatum(tolerance)));
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return alike;
}
