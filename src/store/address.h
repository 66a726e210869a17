/*
 * address.h
 *     Reads a row where it was last seen, without its index.
 */
#ifndef FAIRSCHED_ADDRESS_H
#define FAIRSCHED_ADDRESS_H

#include "storage/itemptr.h"
#include "utils/relcache.h"

struct Table;

/* For reading many rows that lie close together.  It keeps the last page pinned, and counts as an open scan. */
typedef struct AddressRun
{
	struct Table			   *table;
	struct IndexFetchTableData *fetch;
} AddressRun;

extern bool address_block_exists(Relation relation, BlockNumber block);
extern void address_prefetch(struct Table *table, ItemPointer tid);
extern bool address_read(struct Table *table, ItemPointer tid, void *row);
extern bool address_inspect(struct Table *table, ItemPointer tid, void *row, bool *is_free);
extern bool address_find(struct Table *table, const void *key, void *row);
extern void address_update(struct Table *table, void *row);

extern AddressRun address_begin_run(struct Table *table);
extern bool		  address_read_in_run(AddressRun run, ItemPointerData tid, void *row);
extern void		  address_end_run(AddressRun run);

#endif
