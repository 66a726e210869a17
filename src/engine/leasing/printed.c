/*
 * printed.c
 *     How long a JSON value is as text, which is how it passes between servers.
 *
 * Its stored size is no guide: 1e131071 takes a few bytes, and has 131072 digits.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "engine/leasing/printed.h"

/* The other server parses it by recursion, with whatever stack it has left. */
#define PRINTED_MAX_DEPTH 1000

/* Enough for "false", or a pair of quotes, and a separator. */
#define TOKEN_BYTES 7

static int64
printed_size_of_scalar(const JsonbValue *value)
{
	int64 size = 0;

	if (value->type == jbvString)
	{
		for (int i = 0; i < value->val.string.len; i++)
		{
			unsigned char c = value->val.string.val[i];

			size += c < ' ' ? strlen("\\u0001") : c == '"' || c == '\\' ? 2 : 1;
		}
	}
	else if (value->type == jbvNumeric)
	{
		char *digits = DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));

		size = (int64) strlen(digits);
		pfree(digits);
	}
	return size;
}

/* An upper bound, or else something above PRINTED_MAX_BYTES if it cannot be sent.  The jsonb may be 0, for none. */
int64
printed_size(Datum document)
{
	Jsonb			  *jsonb;
	JsonbIterator	  *iterator;
	JsonbIteratorToken token;
	JsonbValue		   value;
	int64			   size = 0;
	int				   depth = 0;

	if (document == (Datum) 0)
		return 0;

	jsonb = DatumGetJsonbP(document);
	iterator = JsonbIteratorInit(&jsonb->root);
	while (size <= PRINTED_MAX_BYTES && (token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		size += TOKEN_BYTES;
		if (token == WJB_KEY || token == WJB_VALUE || token == WJB_ELEM)
			size += printed_size_of_scalar(&value);
		else if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
			depth--;
		else if (++depth > PRINTED_MAX_DEPTH)
			size += PRINTED_MAX_BYTES;
	}
	if ((Pointer) jsonb != DatumGetPointer(document))
		pfree(jsonb);
	return size;
}
