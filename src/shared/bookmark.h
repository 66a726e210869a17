/*
 * bookmark.h
 *     How far an account has passed the jobs that it may not have.
 */
#ifndef FAIRSCHED_BOOKMARK_H
#define FAIRSCHED_BOOKMARK_H

#include "shared/backlog.h"

typedef struct Bookmark
{
	Position	position;
	TimestampTz expires_at;
	uint32		passed; /* jobs before it */
	uint32		owner;	/* a hash of the account */
} Bookmark;

extern bool bookmark_find(BoardId board_id, const char *account, TimestampTz now, Bookmark *found);
extern void bookmark_leave(BoardId board_id, const char *account, Bookmark bookmark);

#endif
