/*
 * pack.c
 *     Forms a tuple from its row's struct.
 *
 * This and unpack.c go straight between the struct and the bytes.  Through Datums,
 * heap_form_tuple() and slot_getallattrs(), a job takes about 10% more instructions.
 * The layout is that of the heap on disk, which pg_upgrade keeps from changing, and a
 * build with assertions compares every tuple with the one that PostgreSQL would form.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/uuid.h"

#include "clock.h"
#include "store/pack.h"

/* The bytes of a value of variable length.  NULL for SQL's. */
typedef struct Content
{
	const char *bytes;
	Size		length;
	bool		has_header; /* it is toasted, and is stored as it stands */
} Content;

static Content
pack_content_of_text(const char *string)
{
	return (Content){string, string == NULL ? 0 : strlen(string)};
}

static Content
pack_content_of_datum(Datum datum)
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
pack_find_content(const Table *table, const Field *field, const void *member)
{
	if (field->type == COLUMN_TEXT)
		return pack_content_of_text(*(char *const *) member);
	if (field->type == COLUMN_LABEL)
		return pack_content_of_text(table->columns[field->column].labels[*(const int *) member]);
	if (field->type != COLUMN_DATUM)
		return pack_content_of_datum(*(const Datum *) member);
	return ((const NullableDatum *) member)->isnull
			   ? (Content){NULL}
			   : pack_content_of_datum(((const NullableDatum *) member)->value);
}

/* Returns where the value ends.  One with a header of one byte is not aligned. */
static char *
pack_content(const Field *field, Content content, char *to, HeapTupleHeader header)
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
pack_fixed(const Table *table, const Field *field, const void *member, void *to)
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
			return !table->columns[field->column].optional || memcmp(member, &(pg_uuid_t){0}, UUID_LEN) != 0;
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
pack_report_null(const Table *table, const Field *field)
{
	ereport(ERROR, (errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("null value in column \"%s\" of relation \"%s\" violates not-null constraint",
						   table->columns[field->column].name, table->name),
					errtablecol(table->relation, (int) (field - table->state->fields) + 1)));
}

/* Fills in the data and the bitmap of a tuple that is all zeros, and returns the data's length. */
static Size
pack_data(const Table *table, const char *row, const Content *contents, HeapTupleHeader header)
{
	const Field *field = table->state->fields;
	int			 count = table->state->count_fields;
	char		*data = (char *) header + header->t_hoff;
	char		*end = data;

	memset(header->t_bits, 0xFF, count / BITS_PER_BYTE);
	if (count % BITS_PER_BYTE != 0)
		header->t_bits[count / BITS_PER_BYTE] = (1 << count % BITS_PER_BYTE) - 1;

	for (int i = 0; i < count; i++, field++)
	{
		if (field->type != COLUMN_DROPPED && field->length > 0)
		{
			char *to = (char *) TYPEALIGN(field->alignment, end);

			if (pack_fixed(table, field, row + field->offset, to) || field->stores_zero)
			{
				end = to + field->length;
				continue;
			}
		}
		else if (field->type != COLUMN_DROPPED)
		{
			Content content = *contents++;

			if (content.bytes != NULL)
			{
				end = pack_content(field, content, end, header);
				continue;
			}
		}

		if (field->not_null)
			pack_report_null(table, field);
		header->t_bits[i / BITS_PER_BYTE] &= ~(1 << i % BITS_PER_BYTE);
		header->t_infomask |= HEAP_HASNULL;
	}
	return end - data;
}

#ifdef USE_ASSERT_CHECKING
static bool
pack_is_formed_well(HeapTuple tuple, TupleDesc descriptor)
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
pack_drop_bitmap(HeapTupleHeader header, Size length)
{
	char *data = (char *) header + header->t_hoff;

	header->t_hoff = MAXALIGN(SizeofHeapTupleHeader);
	memset(header->t_bits, 0, header->t_hoff - SizeofHeapTupleHeader);
	memmove((char *) header + header->t_hoff, data, length);
}

/* The row as a tuple that is fit to be stored in its table, but not to be a Datum.  Checks NOT NULL. */
HeapTuple
pack_row(const Table *table, const void *row)
{
	const TableState *state = table->state;
	int				  count = state->count_fields;
	Size			  header_size = MAXALIGN(SizeofHeapTupleHeader + BITMAPLEN(count));
	Size			  size = state->fixed_size;
	Content			  contents[TABLE_MAX_COLUMNS];
	HeapTuple		  tuple;
	HeapTupleHeader	  header;

	for (int i = 0; i < state->count_varying; i++)
	{
		contents[i] =
			pack_find_content(table, state->varying[i], (const char *) row + state->varying[i]->offset);
		size += contents[i].length;
	}

	tuple = palloc0(HEAPTUPLESIZE + header_size + size);
	header = tuple->t_data = (HeapTupleHeader) ((char *) tuple + HEAPTUPLESIZE);
	header->t_hoff = (uint8) header_size;
	HeapTupleHeaderSetNatts(header, count);
	ItemPointerSetInvalid(&header->t_ctid);
	ItemPointerSetInvalid(&tuple->t_self);

	size = pack_data(table, row, contents, header);
	if (!HeapTupleHasNulls(tuple))
		pack_drop_bitmap(header, size);
	tuple->t_len = header->t_hoff + size;
	Assert(pack_is_formed_well(tuple, state->descriptor));
	return tuple;
}
