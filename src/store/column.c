/*
 * column.c
 *     Converts between a row's struct and its tuple.
 *
 * Each way is one pass over the bytes, with no array of Datums in between.  Through
 * heap_form_tuple() and slot_getallattrs(), a job takes about 10% more instructions.
 * The layout is that of the heap on disk, which pg_upgrade keeps from changing, and a
 * build with assertions compares every tuple with the one that PostgreSQL would form.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

#include "clock.h"
#include "store/catalog.h"
#include "store/column.h"

/* A tuple's data, being read. */
typedef struct Unpacker
{
	const char *data;
	Size		size;
	char	   *kept; /* what the row points to, each value at the offset that it has in the tuple */
} Unpacker;

static char *
column_room_for(Unpacker *unpacker, const char *value)
{
	if (unpacker->kept == NULL)
		unpacker->kept = palloc(unpacker->size);
	return unpacker->kept + (value - unpacker->data);
}

static char *
column_keep(Unpacker *unpacker, const char *value, Size length)
{
	return memcpy(column_room_for(unpacker, value), value, length);
}

/* The terminator takes the room of the header. */
static char *
column_keep_text(Unpacker *unpacker, const char *value)
{
	Size  length;
	char *kept;

	if (VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value))
		return TextDatumGetCString(PointerGetDatum(value));

	length = VARSIZE_ANY_EXHDR(value);
	kept = memcpy(column_room_for(unpacker, value), VARDATA_ANY(value), length);
	kept[length] = '\0';
	return kept;
}

static int
column_parse_label(const Table *table, const Column *column, const char *value)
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
column_keep_datum(Unpacker *unpacker, const Field *field, const char *value)
{
	if (field->by_value)
		return fetch_att(value, true, field->length);
	if (field->length == -1)
		return PointerGetDatum(PG_DETOAST_DATUM_COPY(PointerGetDatum(value)));
	return PointerGetDatum(column_keep(unpacker, value, field->length));
}

static inline void
column_load(const Table *table, Unpacker *unpacker, const Field *field, const char *value, void *member)
{
	switch (field->type)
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
			*(char **) member = column_keep_text(unpacker, value);
			break;
		case COLUMN_LABEL:
			*(int *) member = column_parse_label(table, field->column, value);
			break;
		case COLUMN_JSONB:
		case COLUMN_INT4_ARRAY:
		case COLUMN_FLOAT8_ARRAY:
		case COLUMN_NUMERIC_ARRAY:
		case COLUMN_TEXT_ARRAY:
			*(Datum *) member = PointerGetDatum(column_keep(unpacker, value, VARSIZE_ANY(value)));
			break;
		case COLUMN_DATUM:
			((NullableDatum *) member)->value = column_keep_datum(unpacker, field, value);
			break;
		case COLUMN_DROPPED:
			break;
	}
}

static void
column_load_tuple(const Table *table, HeapTuple tuple, char *row)
{
	HeapTupleHeader header = tuple->t_data;
	const bits8	   *present = HeapTupleHasNulls(tuple) ? header->t_bits : NULL;
	const Field	   *field = table->state->fields;
	int				count = table->state->descriptor->natts;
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
		column_load(table, &unpacker, field, value, row + field->offset);
	}
}

/* The row points to copies, in the current memory context. */
void
column_load_row(const Table *table, TupleTableSlot *slot, void *row)
{
	TupleDesc descriptor = table->state->descriptor;
	HeapTuple tuple = ExecFetchSlotHeapTuple(slot, false, NULL);

	memset(row, 0, table->row_size);
	*(ItemPointer) row = slot->tts_tid;
	if (likely(HeapTupleHeaderGetNatts(tuple->t_data) >= descriptor->natts))
		column_load_tuple(table, tuple, row);
	else
	{
		/* The row is older than some column. */
		tuple = heap_expand_tuple(tuple, descriptor);
		column_load_tuple(table, tuple, row);
		heap_freetuple(tuple);
	}
}

/* The bytes of a value of variable length.  NULL for SQL's. */
typedef struct Content
{
	const char *bytes;
	Size		length;
	bool		has_header; /* it is toasted, and is stored as it stands */
} Content;

static Content
column_content_of_text(const char *string)
{
	return (Content){string, string == NULL ? 0 : strlen(string)};
}

static Content
column_content_of_datum(Datum datum)
{
	const char *value = DatumGetPointer(datum);

	if (value == NULL)
		return (Content){NULL};
	if (VARATT_IS_EXTERNAL_EXPANDED(value))
		value = (const char *) PG_DETOAST_DATUM(datum);
	if (VARATT_IS_EXTENDED(value))
		return (Content){value, VARSIZE_ANY(value), true};
	return (Content){VARDATA(value), VARSIZE(value) - VARHDRSZ};
}

static inline Content
column_content(const Field *field, const void *member)
{
	if (field->type == COLUMN_TEXT)
		return column_content_of_text(*(char *const *) member);
	if (field->type == COLUMN_LABEL)
		return column_content_of_text(field->column->labels[*(const int *) member]);
	if (field->type != COLUMN_DATUM)
		return column_content_of_datum(*(const Datum *) member);
	return ((const NullableDatum *) member)->isnull
			   ? (Content){NULL}
			   : column_content_of_datum(((const NullableDatum *) member)->value);
}

/* Returns where the value ends.  One with a header of one byte is not aligned. */
static char *
column_dump_content(const Field *field, Content content, char *to, HeapTupleHeader header)
{
	header->t_infomask |= HEAP_HASVARWIDTH;
	if (content.has_header)
	{
		if (VARATT_IS_EXTERNAL(content.bytes))
			header->t_infomask |= HEAP_HASEXTERNAL;
		else if (!VARATT_IS_SHORT(content.bytes))
			to = (char *) TYPEALIGN(field->alignment, to);
	}
	else if (field->packable && content.length + VARHDRSZ_SHORT <= VARATT_SHORT_MAX)
	{
		SET_VARSIZE_SHORT(to, content.length + VARHDRSZ_SHORT);
		to += VARHDRSZ_SHORT;
	}
	else
	{
		to = (char *) TYPEALIGN(field->alignment, to);
		SET_VARSIZE(to, content.length + VARHDRSZ);
		to += VARHDRSZ;
	}
	return (char *) memcpy(to, content.bytes, content.length) + content.length;
}

/* Stores a value of fixed length.  Returns false, having stored only zeros, if it stands for NULL. */
static inline bool
column_dump_fixed(const Field *field, const void *member, void *to)
{
	const NullableDatum *datum = member;

	switch (field->type)
	{
		case COLUMN_BOOL:
			*(bool *) to = *(const bool *) member;
			return true;
		case COLUMN_INT4:
		case COLUMN_ROLE:
			return (*(int32 *) to = *(const int32 *) member) != 0;
		case COLUMN_INT8:
		case COLUMN_TIMESTAMP:
			return (*(int64 *) to = *(const int64 *) member) != 0;
		case COLUMN_ORDINAL:
			if (*(const int64 *) member == -1)
				return false;
			*(int64 *) to = *(const int64 *) member;
			return true;
		case COLUMN_FLOAT8:
			if (*(const double *) member == 0)
				return false;
			*(double *) to = *(const double *) member;
			return true;
		case COLUMN_DURATION:
			return (((Interval *) to)->time = *(const Duration *) member) != 0;
		case COLUMN_UUID:
			memcpy(to, member, UUID_LEN);
			return !field->column->optional || memcmp(member, &(pg_uuid_t){0}, UUID_LEN) != 0;
		case COLUMN_ADDRESS:
			if (!ItemPointerIsValid((const ItemPointerData *) member))
				return false;
			*(ItemPointer) to = *(const ItemPointerData *) member;
			return true;
		case COLUMN_DATUM:
			if (datum->isnull)
				return false;
			if (field->by_value)
				store_att_byval(to, datum->value, field->length);
			else
				memcpy(to, DatumGetPointer(datum->value), field->length);
			return true;
		default:
			pg_unreachable();
	}
}

static void
column_report_null(const Table *table, const Field *field)
{
	ereport(ERROR, (errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("null value in column \"%s\" of relation \"%s\" violates not-null constraint",
						   field->column->name, table->name),
					errtablecol(table->relation, (int) (field - table->state->fields) + 1)));
}

/* Fills in the data and the bitmap of a tuple that is all zeros, and returns the data's length. */
static Size
column_dump_data(const Table *table, const char *row, const Content *contents, HeapTupleHeader header)
{
	const Field *field = table->state->fields;
	int			 count = table->state->descriptor->natts;
	char		*data = (char *) header + header->t_hoff;
	char		*end = data;

	memset(header->t_bits, 0xFF, count / BITS_PER_BYTE);
	if (count % BITS_PER_BYTE != 0)
		header->t_bits[count / BITS_PER_BYTE] = (1 << count % BITS_PER_BYTE) - 1;

	for (int i = 0; i < count; i++, field++)
	{
		if (field->type == COLUMN_DROPPED)
			;
		else if (field->length > 0)
		{
			char *to = (char *) TYPEALIGN(field->alignment, end);

			if (column_dump_fixed(field, row + field->offset, to) || field->stores_zero)
			{
				end = to + field->length;
				continue;
			}
		}
		else if (contents++->bytes != NULL)
		{
			end = column_dump_content(field, contents[-1], end, header);
			continue;
		}

		if (field->not_null)
			column_report_null(table, field);
		header->t_bits[i / BITS_PER_BYTE] &= ~(1 << i % BITS_PER_BYTE);
		header->t_infomask |= HEAP_HASNULL;
	}
	return end - data;
}

#ifdef USE_ASSERT_CHECKING
static bool
column_is_formed_well(HeapTuple tuple, TupleDesc descriptor)
{
	Datum	  values[MaxHeapAttributeNumber];
	bool	  nulls[MaxHeapAttributeNumber];
	HeapTuple model;
	Size	  from = offsetof(HeapTupleHeaderData, t_infomask2);
	bool	  same;

	heap_deform_tuple(tuple, descriptor, values, nulls);
	model = heap_form_tuple(descriptor, values, nulls);
	same = model->t_len == tuple->t_len &&
		   memcmp((char *) model->t_data + from, (char *) tuple->t_data + from, tuple->t_len - from) == 0;
	heap_freetuple(model);
	return same;
}
#endif

/* A tuple without a NULL has no bitmap, so its data may begin sooner. */
static void
column_drop_bitmap(HeapTupleHeader header, Size length)
{
	char *data = (char *) header + header->t_hoff;

	header->t_hoff = MAXALIGN(SizeofHeapTupleHeader);
	memset(header->t_bits, 0, header->t_hoff - SizeofHeapTupleHeader);
	memmove((char *) header + header->t_hoff, data, length);
}

/* The row as a tuple that is fit to be stored in its table, but not to be a Datum.  Checks NOT NULL. */
HeapTuple
column_dump_row(const Table *table, const void *row)
{
	const TableState *state = table->state;
	int				  count = state->descriptor->natts;
	Size			  header_size = MAXALIGN(SizeofHeapTupleHeader + BITMAPLEN(count));
	Size			  size = state->fixed_size;
	Content			  contents[TABLE_MAX_COLUMNS];
	HeapTuple		  tuple;
	HeapTupleHeader	  header;

	for (int i = 0; i < state->count_varying; i++)
	{
		contents[i] = column_content(state->varying[i], (const char *) row + state->varying[i]->offset);
		size += contents[i].length;
	}

	tuple = palloc0(HEAPTUPLESIZE + header_size + size);
	header = tuple->t_data = (HeapTupleHeader) ((char *) tuple + HEAPTUPLESIZE);
	header->t_hoff = (uint8) header_size;
	HeapTupleHeaderSetNatts(header, count);
	ItemPointerSetInvalid(&header->t_ctid);
	ItemPointerSetInvalid(&tuple->t_self);

	size = column_dump_data(table, row, contents, header);
	if (!HeapTupleHasNulls(tuple))
		column_drop_bitmap(header, size);
	tuple->t_len = header->t_hoff + size;
	Assert(column_is_formed_well(tuple, state->descriptor));
	return tuple;
}
