/*
 * digest.c
 *     Reduces a result to 128 bits, which are equal just when the results are.
 *
 * jsonb's own hash will not do: a node could forge a collision, and it differs
 * between platforms.  This is SHA-256 over the value's tokens.  jsonb keeps an
 * object's keys sorted and unique, so equal values have the same tokens.
 *
 * Digests are stored.  An update that changes their form must set them to NULL.
 */
#include "postgres.h"

#include "common/cryptohash.h"
#include "common/sha2.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "engine/settling/digest.h"

/* numeric_send() gives four 16-bit fields and then the digits.  The last field is the display scale. */
#define NUMERIC_SCALE_OFFSET 6

static void
digest_add_bytes(StringInfo form, char tag, const char *bytes, int length)
{
	pq_sendbyte(form, tag);
	pq_sendint32(form, length);
	appendBinaryStringInfo(form, bytes, length);
}

/* Only the display scale tells 1.0 from 1.00.  The text form would do, but that of 1e100000 is long. */
static void
digest_add_number(StringInfo form, Numeric number)
{
	bytea *sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, NumericGetDatum(number)));

	memset(VARDATA(sent) + NUMERIC_SCALE_OFFSET, 0, sizeof(int16));
	digest_add_bytes(form, '#', VARDATA(sent), (int) (VARSIZE(sent) - VARHDRSZ));
	pfree(sent);
}

static void
digest_add_token(StringInfo form, JsonbIteratorToken token, const JsonbValue *value)
{
	if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
		pq_sendbyte(form, '.');
	else if (value->type == jbvObject)
		pq_sendbyte(form, '{');
	else if (value->type == jbvArray)
		pq_sendbyte(form, value->val.array.rawScalar ? '(' : '[');
	else if (value->type == jbvString)
		digest_add_bytes(form, '"', value->val.string.val, value->val.string.len);
	else if (value->type == jbvNumeric)
		digest_add_number(form, value->val.numeric);
	else if (value->type == jbvBool)
		pq_sendbyte(form, value->val.boolean ? 't' : 'f');
	else
		pq_sendbyte(form, 'n');
}

static void
digest_add_document(StringInfo form, Datum document)
{
	Jsonb			  *whole = DatumGetJsonbP(document);
	JsonbIterator	  *iterator = JsonbIteratorInit(&whole->root);
	JsonbIteratorToken token;
	JsonbValue		   value;

	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		digest_add_token(form, token, &value);
	}
	if (PointerGetDatum(whole) != document)
		pfree(whole);
}

/* The result is 0 for SQL's NULL, which differs from JSON's. */
pg_uuid_t
digest_of(Datum result)
{
	pg_cryptohash_ctx *hash;
	uint8			   sum[PG_SHA256_DIGEST_LENGTH];
	pg_uuid_t		   digest;
	StringInfoData	   form;

	initStringInfo(&form);
	if (result)
		digest_add_document(&form, result);

	hash = pg_cryptohash_create(PG_SHA256);
	if (pg_cryptohash_init(hash) < 0 || pg_cryptohash_update(hash, (uint8 *) form.data, form.len) < 0 ||
		pg_cryptohash_final(hash, sum, sizeof(sum)) < 0)
		elog(ERROR, "could not compute the digest of a result: %s", pg_cryptohash_error(hash));
	pg_cryptohash_free(hash);
	pfree(form.data);

	memcpy(digest.data, sum, UUID_LEN);
	return digest;
}
