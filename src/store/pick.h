/*
 * pick.h
 *     Takes a few columns out of wide rows.  Private to the store.
 */
#ifndef FAIRSCHED_PICK_H
#define FAIRSCHED_PICK_H

#include "executor/tuptable.h"

typedef struct Picker Picker;

extern Picker *pick_prepare(TupleDesc descriptor, const int *attributes, int count);
extern void	   pick_columns(Picker *picker, TupleTableSlot *slot, Datum *values, bool *nulls);

#endif
