/*
 * column.c
 *     Converts between a row's struct and its tuple.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/uuid.h"

#include "clock.h"
#include "store/catalog.h"
#include "store/column.h"

static int
column_parse_label(const Table *table, const Column *column, Datum value)
{
	text *label = DatumGetTextPP(value);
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
column_copy_datum(const Column *column, Datum value)
{
	int16 length;
	bool  by_value;

	get_typlenbyval(column->sql_type, &length, &by_value);
	return length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value)) : datumCopy(value, by_value, length);
}

static inline void
column_load(const Table *table, const Column *column, Datum value, void *field)
{
	switch (column->type)
	{
		case COLUMN_BOOL:
			*(bool *) field = DatumGetBool(value);
			break;
		case COLUMN_INT4:
		case COLUMN_ROLE:
			*(int32 *) field = DatumGetInt32(value);
			break;
		case COLUMN_INT8:
		case COLUMN_ORDINAL:
		case COLUMN_TIMESTAMP:
			*(int64 *) field = DatumGetInt64(value);
			break;
		case COLUMN_FLOAT8:
			*(double *) field = DatumGetFloat8(value);
			break;
		case COLUMN_DURATION:
			*(Duration *) field = clock_micros(clock_interval_seconds(DatumGetIntervalP(value)));
			break;
		case COLUMN_UUID:
			*(pg_uuid_t *) field = *DatumGetUUIDP(value);
			break;
		case COLUMN_ADDRESS:
			*(ItemPointer) field = *(ItemPointer) DatumGetPointer(value);
			break;
		case COLUMN_TEXT:
			*(char **) field = TextDatumGetCString(value);
			break;
		case COLUMN_LABEL:
			*(int *) field = column_parse_label(table, column, value);
			break;
		case COLUMN_JSONB:
		case COLUMN_INT4_ARRAY:
		case COLUMN_FLOAT8_ARRAY:
		case COLUMN_NUMERIC_ARRAY:
		case COLUMN_TEXT_ARRAY:
			*(Datum *) field = datumCopy(value, false, -1);
			break;
		case COLUMN_DATUM:
			((NullableDatum *) field)->value = column_copy_datum(column, value);
			break;
	}
}

/* The row points to copies, in the current memory context. */
void
column_load_row(const Table *table, TupleTableSlot *slot, void *row)
{
	memset(row, 0, table->row_size);
	*(ItemPointer) row = slot->tts_tid;
	slot_getallattrs(slot);

	for (int i = 0; i < table->ncolumns; i++)
	{
		const Column *column = &table->columns[i];
		int			  attribute = table->state->attributes[i];
		void		 *field = (char *) row + column->offset;

		if (!slot->tts_isnull[attribute])
			column_load(table, column, slot->tts_values[attribute], field);
		else if (column->type == COLUMN_ORDINAL)
			*(int64 *) field = -1;
		else if (column->type == COLUMN_DATUM)
			((NullableDatum *) field)->isnull = true;
	}
}

/* Sets *absent if the field has the value that stands for NULL. */
static inline Datum
column_dump(const Column *column, const void *field, bool *absent)
{
	*absent = false;
	switch (column->type)
	{
		case COLUMN_BOOL:
			return BoolGetDatum(*(const bool *) field);
		case COLUMN_INT4:
		case COLUMN_ROLE:
			*absent = *(const int32 *) field == 0;
			return Int32GetDatum(*(const int32 *) field);
		case COLUMN_INT8:
		case COLUMN_ORDINAL:
		case COLUMN_TIMESTAMP:
			*absent = *(const int64 *) field == (column->type == COLUMN_ORDINAL ? -1 : 0);
			return Int64GetDatum(*(const int64 *) field);
		case COLUMN_FLOAT8:
			*absent = *(const double *) field == 0;
			return Float8GetDatum(*(const double *) field);
		case COLUMN_DURATION:
			*absent = *(const Duration *) field == 0;
			return clock_interval(*(const Duration *) field);
		case COLUMN_UUID:
			*absent = column->optional && memcmp(field, &(pg_uuid_t){0}, UUID_LEN) == 0;
			return UUIDPGetDatum((const pg_uuid_t *) field);
		case COLUMN_ADDRESS:
			*absent = !ItemPointerIsValid((ItemPointer) field);
			return PointerGetDatum(field);
		case COLUMN_TEXT:
			*absent = *(char *const *) field == NULL;
			return *absent ? (Datum) 0 : CStringGetTextDatum(*(char *const *) field);
		case COLUMN_LABEL:
			return CStringGetTextDatum(column->labels[*(const int *) field]);
		case COLUMN_JSONB:
		case COLUMN_INT4_ARRAY:
		case COLUMN_FLOAT8_ARRAY:
		case COLUMN_NUMERIC_ARRAY:
		case COLUMN_TEXT_ARRAY:
			*absent = *(const Datum *) field == (Datum) 0;
			return *(const Datum *) field;
		case COLUMN_DATUM:
			*absent = ((const NullableDatum *) field)->isnull;
			return ((const NullableDatum *) field)->value;
	}
	pg_unreachable();
}

/* Is what stands for NULL also a value, which a NOT NULL column can store? */
static inline bool
column_has_zero(const Column *column)
{
	return !column->optional && (column->type == COLUMN_INT4 || column->type == COLUMN_INT8 ||
								 column->type == COLUMN_FLOAT8 || column->type == COLUMN_DURATION);
}

/* Fills in one value for each attribute of the table, dropped ones included. */
void
column_dump_row(const Table *table, const void *row, Datum *values, bool *nulls)
{
	TupleDesc descriptor = table->state->descriptor;

	memset(nulls, true, descriptor->natts * sizeof(bool));
	for (int i = 0; i < table->ncolumns; i++)
	{
		const Column	 *column = &table->columns[i];
		int				  position = table->state->attributes[i];
		Form_pg_attribute attribute = TupleDescAttr(descriptor, position);
		bool			  absent;

		values[position] = column_dump(column, (const char *) row + column->offset, &absent);
		nulls[position] = absent && !attribute->attnotnull;
		if (absent && attribute->attnotnull && !column_has_zero(column))
			ereport(ERROR,
					(errcode(ERRCODE_NOT_NULL_VIOLATION),
					 errmsg("null value in column \"%s\" of relation \"%s\" violates not-null constraint",
							column->name, table->name),
					 errtablecol(table->relation, attribute->attnum)));
	}
}
