/*
 * bookmark.c
 *     How far an account has passed the jobs that it may not have.
 *
 * Few accounts can each fill the front of a queue, so a board has few bookmarks.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "shared/layout.h"

static uint32
bookmark_owner(const char *account)
{
	return (uint32) hash_bytes_extended((const unsigned char *) account, (int) strlen(account),
										shared.control->hash_seed);
}

/* The owner's own, or else the one that expires first. */
static Bookmark *
bookmark_slot(Board *board, uint32 owner)
{
	Bookmark *slot = &board->bookmarks[0];

	for (int i = 1; i < BOARD_BOOKMARKS && slot->owner != owner; i++)
	{
		if (board->bookmarks[i].owner == owner || board->bookmarks[i].expires_at < slot->expires_at)
			slot = &board->bookmarks[i];
	}
	return slot;
}

bool
bookmark_find(BoardId board_id, const char *account, TimestampTz now, Bookmark *found)
{
	uint32 owner = bookmark_owner(account);
	Board *board = board_lock(board_id, LW_SHARED);

	if (board == NULL)
		return false;
	*found = *bookmark_slot(board, owner);
	board_unlock(board);
	return found->owner == owner && now < found->expires_at;
}

void
bookmark_leave(BoardId board_id, const char *account, Bookmark bookmark)
{
	Board *board;

	bookmark.owner = bookmark_owner(account);
	if ((board = board_lock(board_id, LW_EXCLUSIVE)) == NULL)
		return;
	*bookmark_slot(board, bookmark.owner) = bookmark;
	board_unlock(board);
}
