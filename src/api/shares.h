/*
 * shares.h
 *     Converts between a NodeShare and the SQL type node_share.
 */
#ifndef FAIRSCHED_SHARES_H
#define FAIRSCHED_SHARES_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "utils/array.h"

#include "engine/analytics/outline.h"

extern ShareSource *shares_open(AnyArrayType *shares);
extern HeapTuple	shares_form_row(TupleDesc descriptor, const NodeShare *share);

#endif
