/*
 * bookmark.c
 *     How far an account has passed the jobs that it may not have.
 *
 * Only an account that is barred from a project's first job needs one, and a job bars
 * little more than LIMIT_QUORUM accounts.  They are kept apart from the boards, so
 * that a queue without a board has them too.  Losing one costs time, and no job.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "shared/bookmark.h"
#include "shared/instance.h"
#include "shared/layout.h"

/* The slots among which a bookmark may be. */
#define WAYS 8

/* The owner's own slot, or else the one that was left longest ago. */
static Bookmark *
bookmark_slot(uint64 owner)
{
	Bookmark *first = &shared.bookmarks[owner % (BOOKMARKS / WAYS) * WAYS];
	Bookmark *slot = first;

	Assert(LWLockHeldByMe(shared.bookmark_lock));
	for (int i = 1; i < WAYS && slot->owner != owner; i++)
	{
		if (first[i].owner == owner || first[i].left_at < slot->left_at)
			slot = &first[i];
	}
	return slot;
}

/* If the account has none, returns false and a new one at the beginning. */
bool
bookmark_find(int32 queue_key, int32 project_key, const char *account, Bookmark *found)
{
	uint64 seed = shared.control->hash_seed ^ ((uint64) instance_current() << 32 | (uint32) queue_key);
	uint64 owner = hash_bytes_extended((const unsigned char *) account, (int) strlen(account), seed) +
				   (uint32) project_key;

	LWLockAcquire(shared.bookmark_lock, LW_SHARED);
	*found = *bookmark_slot(owner);
	LWLockRelease(shared.bookmark_lock);
	if (found->owner == owner)
		return true;
	*found = (Bookmark){owner, 0, POSITION_BEGINNING, POSITION_BEGINNING};
	return false;
}

void
bookmark_leave(const Bookmark *bookmark)
{
	LWLockAcquire(shared.bookmark_lock, LW_EXCLUSIVE);
	*bookmark_slot(bookmark->owner) = *bookmark;
	LWLockRelease(shared.bookmark_lock);
}
