/*
 * bookmark.h
 *     How far an account has passed the jobs that it may not have.
 */
#ifndef FAIRSCHED_BOOKMARK_H
#define FAIRSCHED_BOOKMARK_H

#include "clock.h"
#include "policy/spans.h"

typedef struct Bookmark
{
	uint64		owner;
	TimestampTz left_at;
	Position	unpassed;  /* the account was barred from the jobs before this */
	Position	unchecked; /* where it goes on looking among those, in case that has changed */
} Bookmark;

extern bool bookmark_find(int32 queue_key, int32 project_key, const char *account, Bookmark *found);
extern void bookmark_leave(const Bookmark *bookmark);

#endif
