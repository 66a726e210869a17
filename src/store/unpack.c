/*
 * unpack.c
 *     Reads a tuple into its row's struct.
 *
 * It makes one pass over the bytes, with no array of Datums in between; pack.c says why.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

#include "clock.h"
#include "store/catalog.h"
#include "store/unpack.h"

/* A tuple's data, being read. */
typedef struct Unpacker
{
	const char *data;
	Size		size;
	char	   *kept; /* what the row points to, each value at the offset that it has in the tuple */
} Unpacker;

static char *
unpack_room_for(Unpacker *unpacker, const char *value)
{
	if (unpacker->kept == NULL)
		unpacker->kept = palloc(unpacker->size);
	return unpacker->kept + (value - unpacker->data);
}

static char *
unpack_bytes(Unpacker *unpacker, const char *value, Size length)
{
	return memcpy(unpack_room_for(unpacker, value), value, length);
}

/* The terminator takes the room of the header. */
static char *
unpack_text(Unpacker *unpacker, const char *value)
{
	Size  length;
	char *kept;

	if (VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value))
		return TextDatumGetCString(PointerGetDatum(value));

	length = VARSIZE_ANY_EXHDR(value);
	kept = memcpy(unpack_room_for(unpacker, value), VARDATA_ANY(value), length);
	kept[length] = '\0';
	return kept;
}

static int
unpack_label(const Table *table, const Column *column, const char *value)
{
	text *label = DatumGetTextPP(PointerGetDatum(value));
	Size  length = VARSIZE_ANY_EXHDR(label);

	for (int i = 0; column->labels[i] != NULL; i++)
	{
		if (strncmp(column->labels[i], VARDATA_ANY(label), length) == 0 && column->labels[i][length] == '\0')
			return i;
	}
	catalog_report_damage(table->name);
}

/* A copy that needs no other row. */
static Datum
unpack_datum(Unpacker *unpacker, const Field *field, const char *value)
{
	if (field->by_value)
		return fetch_att(value, true, field->length);
	if (field->length == -1)
		return PointerGetDatum(PG_DETOAST_DATUM_COPY(PointerGetDatum(value)));
	return PointerGetDatum(unpack_bytes(unpacker, value, field->length));
}

static inline void
unpack_value(const Table *table, Unpacker *unpacker, const Field *field, const char *value, void *member)
{
	switch ((ColumnType) field->type)
	{
		case COLUMN_BOOL:
			*(bool *) member = *(const bool *) value;
			break;
		case COLUMN_INT4:
		case COLUMN_ROLE:
			*(int32 *) member = *(const int32 *) value;
			break;
		case COLUMN_INT8:
		case COLUMN_ORDINAL:
		case COLUMN_TIMESTAMP:
			*(int64 *) member = *(const int64 *) value;
			break;
		case COLUMN_FLOAT8:
			*(double *) member = *(const double *) value;
			break;
		case COLUMN_DURATION:
			*(Duration *) member = clock_micros(clock_interval_seconds((const Interval *) value));
			break;
		case COLUMN_UUID:
			*(pg_uuid_t *) member = *(const pg_uuid_t *) value;
			break;
		case COLUMN_ADDRESS:
			*(ItemPointer) member = *(const ItemPointerData *) value;
			break;
		case COLUMN_TEXT:
			*(char **) member = unpack_text(unpacker, value);
			break;
		case COLUMN_LABEL:
			*(int *) member = unpack_label(table, &table->columns[field->column], value);
			break;
		case COLUMN_JSONB:
		case COLUMN_INT4_ARRAY:
		case COLUMN_FLOAT8_ARRAY:
		case COLUMN_NUMERIC_ARRAY:
		case COLUMN_TEXT_ARRAY:
			*(Datum *) member = PointerGetDatum(unpack_bytes(unpacker, value, VARSIZE_ANY(value)));
			break;
		case COLUMN_DATUM:
			((NullableDatum *) member)->value = unpack_datum(unpacker, field, value);
			break;
		case COLUMN_DROPPED:
			break;
	}
}

static void
unpack_data(const Table *table, HeapTuple tuple, char *row)
{
	HeapTupleHeader header = tuple->t_data;
	const bits8	   *present = HeapTupleHasNulls(tuple) ? header->t_bits : NULL;
	const Field	   *field = table->state->fields;
	int				count = table->state->count_fields;
	Unpacker		unpacker = {GETSTRUCT(tuple), tuple->t_len - header->t_hoff};
	Size			offset = 0;

	for (int i = 0; i < count; i++, field++)
	{
		const char *value;

		if (present != NULL && att_isnull(i, present))
		{
			if (field->type == COLUMN_ORDINAL)
				*(int64 *) (row + field->offset) = -1;
			else if (field->type == COLUMN_DATUM)
				((NullableDatum *) (row + field->offset))->isnull = true;
			continue;
		}

		if (field->length > 0 || !VARATT_NOT_PAD_BYTE(unpacker.data + offset))
			offset = TYPEALIGN(field->alignment, offset);
		value = unpacker.data + offset;
		offset = att_addlength_pointer(offset, field->length, value);
		unpack_value(table, &unpacker, field, value, row + field->offset);
	}
}

/* The row points to copies, in the current memory context. */
void
unpack_tuple(const Table *table, HeapTuple tuple, void *row)
{
	memset(row, 0, table->row_size);
	*(ItemPointer) row = tuple->t_self;
	if (likely(HeapTupleHeaderGetNatts(tuple->t_data) >= table->state->count_fields))
		unpack_data(table, tuple, row);
	else
	{
		/* The row is older than some column. */
		tuple = heap_expand_tuple(tuple, table->state->descriptor);
		unpack_data(table, tuple, row);
		heap_freetuple(tuple);
	}
}

void
unpack_row(const Table *table, TupleTableSlot *slot, void *row)
{
	unpack_tuple(table, ExecFetchSlotHeapTuple(slot, false, NULL), row);
	Assert(ItemPointerEquals(row, &slot->tts_tid));
}
