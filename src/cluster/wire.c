/*
 * wire.c
 *     The fields of the rows that pass between a root and a leaf.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "cluster/wire.h"
#include "engine/leasing/printed.h"

StaticAssertDecl(LOAN_FIELDS <= WIRE_MAX_FIELDS, "a loan does not fit a WireRow");

/* The row points into the composite. */
void
wire_deform(Datum composite, int fields, WireRow *row)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(composite);
	HeapTupleData	tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	TupleDesc		descriptor =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));

	rows_check_columns(descriptor, fields);
	heap_deform_tuple(&tuple, descriptor, row->values, row->nulls);
	ReleaseTupleDesc(descriptor);
}

Arg
wire_arg(const WireRow *row, int field, const char *name)
{
	return (Arg){row->values[field], row->nulls[field], name};
}

int64
wire_int64(const WireRow *row, int field)
{
	return row->nulls[field] ? 0 : DatumGetInt64(row->values[field]);
}

const char *
wire_text(const WireRow *row, int field)
{
	return row->nulls[field] ? NULL : TextDatumGetCString(row->values[field]);
}

/* Fills in all but the checkpoint's key.  Returns false if the row has none. */
bool
wire_checkpoint(const WireRow *row, int first, Checkpoint *checkpoint)
{
	if (row->nulls[first + SAVED_BY])
		return false;
	checkpoint->progress =
		(NullableDatum){row->values[first + SAVED_PROGRESS], row->nulls[first + SAVED_PROGRESS]};
	checkpoint->checkpoint = row->values[first + SAVED_CHECKPOINT];
	checkpoint->account = wire_text(row, first + SAVED_BY);
	checkpoint->mixed = DatumGetBool(row->values[first + SAVED_MIXED]);
	return true;
}

void
wire_set(WireRow *row, int field, Datum value)
{
	row->values[field] = value;
	row->nulls[field] = value == (Datum) 0;
}

void
wire_set_text(WireRow *row, int field, const char *text)
{
	row->values[field] = rows_text(text, &row->nulls[field]);
}

/* The checkpoint may be NULL. */
void
wire_set_checkpoint(WireRow *row, int first, const Checkpoint *checkpoint)
{
	static const Checkpoint none = {.progress.isnull = true};

	if (checkpoint == NULL)
		checkpoint = &none;
	row->values[first + SAVED_PROGRESS] = checkpoint->progress.value;
	row->nulls[first + SAVED_PROGRESS] = checkpoint->progress.isnull;
	wire_set(row, first + SAVED_CHECKPOINT, checkpoint->checkpoint);
	wire_set_text(row, first + SAVED_BY, checkpoint->account);
	wire_set(row, first + SAVED_MIXED, BoolGetDatum(checkpoint->mixed));
}

SQL_FUNCTION(cluster_printed_size, v1)
{
	int64 size = printed_size(PG_ARGISNULL(0) ? (Datum) 0 : PG_GETARG_DATUM(0));

	if (size > PRINTED_MAX_BYTES)
		PG_RETURN_NULL();
	PG_RETURN_INT64(size);
}
