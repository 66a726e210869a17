/*
 * pick.c
 *     Takes a few columns out of wide rows.
 *
 * The executor steps through every column before the one that it needs.  The log
 * begins with sixteen of fixed width, whose offsets are the same in every row, so
 * here the stepping starts after those.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tupmacs.h"

#include "compat.h"
#include "store/pick.h"

typedef struct PickAttribute
{
	int16  length;
	char   alignment;
	bool   by_value;
	uint32 offset; /* in the row in hand */
} PickAttribute;

struct Picker
{
	const int	 *picked;
	int			  npicked;
	int			  nfixed;	   /* leading attributes of fixed width */
	uint32		  fixed_end;   /* the offset after them */
	int			  nattributes; /* up to the last that is picked */
	PickAttribute attributes[FLEXIBLE_ARRAY_MEMBER];
};

/* The attributes are counted from 0, and must outlast the picker. */
Picker *
pick_prepare(TupleDesc descriptor, const int *attributes, int count)
{
	Picker *picker = palloc0(offsetof(Picker, attributes) + descriptor->natts * sizeof(PickAttribute));

	picker->picked = attributes;
	picker->npicked = count;
	for (int i = 0; i < count; i++)
		picker->nattributes = Max(picker->nattributes, attributes[i] + 1);

	for (int i = 0; i < picker->nattributes; i++)
	{
		Form_pg_attribute form = TupleDescAttr(descriptor, i);
		PickAttribute	 *attribute = &picker->attributes[i];

		*attribute = (PickAttribute){form->attlen, form->attalign, form->attbyval};
		if (picker->nfixed == i && attribute->length > 0)
		{
			attribute->offset = att_align_nominal(picker->fixed_end, attribute->alignment);
			picker->fixed_end = attribute->offset + attribute->length;
			picker->nfixed++;
		}
	}
	return picker;
}

/* It is not if it was stored before a column was added, or has a null among the leading ones. */
static bool
pick_is_regular(const Picker *picker, HeapTuple tuple)
{
	if ((int) HeapTupleHeaderGetNatts(tuple->t_data) < picker->nattributes)
		return false;
	for (int i = 0; HeapTupleHasNulls(tuple) && i < picker->nfixed; i += BITS_PER_BYTE)
	{
		int leading = (1 << Min(picker->nfixed - i, BITS_PER_BYTE)) - 1;

		if ((tuple->t_data->t_bits[i / BITS_PER_BYTE] & leading) != leading)
			return false;
	}
	return true;
}

static void
pick_from_tuple(Picker *picker, HeapTuple tuple, Datum *values, bool *nulls)
{
	const char	*data = (const char *) tuple->t_data + tuple->t_data->t_hoff;
	const bits8 *bits = HeapTupleHasNulls(tuple) ? tuple->t_data->t_bits : NULL;
	uintptr_t	 offset = picker->fixed_end;

	for (int i = picker->nfixed; i < picker->nattributes; i++)
	{
		PickAttribute *attribute = &picker->attributes[i];

		if (bits != NULL && att_isnull(i, bits))
			continue;
		offset = att_align_pointer(offset, attribute->alignment, attribute->length, data + offset);
		attribute->offset = offset;
		offset = att_addlength_pointer(offset, attribute->length, data + offset);
	}
	for (int i = 0; i < picker->npicked; i++)
	{
		const PickAttribute *attribute = &picker->attributes[picker->picked[i]];

		nulls[i] = bits != NULL && att_isnull(picker->picked[i], bits);
		values[i] = nulls[i] ? (Datum) 0
							 : fetch_att(data + attribute->offset, attribute->by_value, attribute->length);
	}
}

/* The values last as long as the slot's row. */
void
pick_columns(Picker *picker, TupleTableSlot *slot, Datum *values, bool *nulls)
{
	if (TTS_IS_BUFFERTUPLE(slot) && slot->tts_nvalid < picker->nattributes)
	{
		HeapTuple tuple = ExecFetchSlotHeapTuple(slot, false, NULL);

		if (pick_is_regular(picker, tuple))
		{
			pick_from_tuple(picker, tuple, values, nulls);
			return;
		}
	}
	for (int i = 0; i < picker->npicked; i++)
		values[i] = slot_getattr(slot, picker->picked[i] + 1, &nulls[i]);
}
