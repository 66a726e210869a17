/*
 * reuse.c
 *     Lets new rows have the room of deleted ones, without waiting for a vacuum.
 *
 * Pruning frees a deleted row's bytes at once, but only a vacuum tells the free space map.
 * A table whose rows last a moment would grow by all of them in between.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"

#include "store/address.h"
#include "store/reuse.h"

/* Scattered deletions free too little to be worth a visit. */
#define SHORTEST_RUN 4

/* The latest pages are left for now, since some snapshot may still see their rows. */
#define LATEST_PAGES 8

void
reuse_note_deletion(Reuse *reuse, ItemPointerData tid)
{
	BlockNumber block = ItemPointerGetBlockNumber(&tid);

	reuse->run = block == reuse->last ? Min(reuse->run, SHORTEST_RUN) + 1 : 1;
	reuse->last = block;
	if (reuse->run != SHORTEST_RUN)
		return;
	if (reuse->noted - reuse->offered == REUSE_PAGES)
		reuse->offered++;
	reuse->pages[reuse->noted++ % REUSE_PAGES] = block;
}

static void
reuse_offer_page(Relation relation, BlockNumber block)
{
	Buffer buffer = ReadBuffer(relation, block);
	Size   room;

	heap_page_prune_opt(relation, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	room = PageGetHeapFreeSpace(BufferGetPage(buffer));
	UnlockReleaseBuffer(buffer);
	RecordPageWithFreeSpace(relation, block, room);
}

/* Call before inserting. */
void
reuse_offer_room(Reuse *reuse, Table *table)
{
	table_use(table);
	while (reuse->noted - reuse->offered > LATEST_PAGES)
	{
		BlockNumber block = reuse->pages[reuse->offered++ % REUSE_PAGES];

		if (address_block_exists(table->relation, block))
			reuse_offer_page(table->relation, block);
	}
}
