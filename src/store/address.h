/*
 * address.h
 *     Reads a row where it was last seen, without its index.
 */
#ifndef FAIRSCHED_ADDRESS_H
#define FAIRSCHED_ADDRESS_H

#include "storage/itemptr.h"

struct Table;

extern bool address_read(struct Table *table, ItemPointer tid, void *row);
extern bool address_inspect(struct Table *table, ItemPointer tid, void *row, bool *is_free);
extern bool address_find(struct Table *table, const void *key, void *row);
extern void address_update(struct Table *table, void *row);

#endif
