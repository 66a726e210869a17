/*
 * offer.c
 *     A queue's ready jobs, as one node sees them.
 *
 * One scan of the index serves both to count jobs and to take them.  It reads
 * ahead only as far as a question needs, and locks nothing before offer_take(),
 * so a refusal writes nothing.
 */
#include "postgres.h"

#include "engine/settling/conduct.h"
#include "engine/leasing/offer.h"
#include "settings.h"
#include "shared/seat.h"
#include "store/store.h"

/* Up to this many jobs are always counted.  Beyond it, the queue's estimate is used if it has one. */
#define COUNT_EXACTLY 64

/* Without an estimate, this many jobs are taken for enough. */
#define COUNT_AT_MOST 1024

/* Room for this many candidates is enough for most requests. */
#define FIRST_CAPACITY 8

/*
 * A fast node can answer far more jobs than its checkers have reached, and their
 * other copies then fill the front of the queue.  A request passes a bounded
 * number, and leaves a bookmark for the next.  The bookmark hides jobs that come
 * back in front of it, so it expires: soon, but late enough that passing them
 * all again takes a small part of the time.
 */
#define PASS_AT_MOST			 4096
#define PASS_WITHOUT_BOOKMARK	 64
#define BOOKMARK_LIFE_PER_JOB	 50
#define UNFINISHED_BOOKMARK_LIFE USECS_PER_HOUR

/* The caller has filled in the first five fields, and zeroed the rest. */
void
offer_open(Offer *offer)
{
	offer->first = BACKLOG_END;
	offer->capacity = FIRST_CAPACITY;
	offer->candidates = palloc(offer->capacity * sizeof(Candidate));
	store_refresh();
	copy_scan_ready(&offer->ready, offer->hint->queue_key, offer->hint->start, offer->wanted);
}

static void
offer_follow_bookmark(Offer *offer)
{
	offer->resumed = bookmark_find(offer->seat->board, offer->node->account, offer->now, &offer->bookmark) &&
					 backlog_precedes(offer->passed_until, offer->bookmark.position);
	if (!offer->resumed)
		return;

	offer->passed = offer->bookmark.passed;
	offer->passed_until = offer->bookmark.position;
	offer->next = offer->count;
	offer->exhausted = false;
	scan_end(&offer->ready.scan);
	store_refresh();
	copy_scan_ready(&offer->ready, offer->hint->queue_key, offer->passed_until, offer->wanted);
}

/* Reads until this many candidates lie ahead.  Rows that others are taking are as good as gone. */
static void
offer_read_ahead(Offer *offer, int64 count)
{
	Copy copy;

	while (!offer->exhausted && offer->count - offer->next < count)
	{
		offer->exhausted = !copy_next_ready(&offer->ready, &copy);
		if (offer->exhausted)
			break;
		if (offer->seen++ == 0)
			offer->first = (Position){copy.place, copy.job_id};
		if (offer->ready.scan.doomed)
			continue;

		if (offer->count == offer->capacity)
		{
			offer->capacity *= 2;
			offer->candidates = repalloc(offer->candidates, offer->capacity * sizeof(Candidate));
		}
		offer->candidates[offer->count++] = (Candidate){copy};
	}
}

/* NULL if it has gone, or a restore has yet to bring it. */
static Job *
offer_find_job(const Copy *copy)
{
	Job *job = palloc(sizeof(Job));

	return job_find_at(copy->job_id, copy->record, job) ? job : NULL;
}

/* A node that changes its account is still the same node. */
static bool
offer_is_kin(const NodeRow *node, int32 node_key, const char *account)
{
	return node_key == node->node_key || strcmp(account, node->account) == 0;
}

/* Does the node's account have a copy of this job already?  Appends the keys of the nodes that do. */
static Bar
offer_copy_bar(const NodeRow *node, const Job *job, List **keys)
{
	List	 *rows = answer_list(job->job_id);
	ListCell *cell;

	foreach(cell, rows)
	{
		const Answer *answer = lfirst(cell);

		if (offer_is_kin(node, answer->node_key, answer->account))
			return BAR_ANSWERED_IT;
		*keys = lappend_int(*keys, answer->node_key);
	}

	rows = lease_list_of_jobs(&job->job_id, 1);
	foreach(cell, rows)
	{
		const Lease *lease = lfirst(cell);

		if (offer_is_kin(node, lease->node_key, lease->account))
			return BAR_HOLDS_A_COPY;
		*keys = lappend_int(*keys, lease->node_key);
	}
	return BAR_NONE;
}

/* Has the queue lately heard from a node that has neither failed the job nor a copy of it? */
static bool
offer_has_other_takers(const Offer *offer, Defeated defeated, const List *with_copies)
{
	int	   count = defeated.count + list_length(with_copies);
	int32 *keys = palloc(count * sizeof(int32));

	for (int i = 0; i < count; i++)
		keys[i] = i < defeated.count ? defeated.keys[i] : list_nth_int(with_copies, i - defeated.count);
	return seat_others_heard(offer->seat, keys, count, offer->now - clock_from_ms(settings.max_hold));
}

/*
 * A retry is left to other nodes while any is about, so that one bad node
 * cannot use up a job and a fleet of one still works.  After a rejection others
 * get max_hold to turn up.  Where copies are out they get no longer than that,
 * since those who are about may be of the same accounts.
 */
static Bar
offer_bar(const Offer *offer, const Candidate *candidate)
{
	const Job *job = candidate->job;
	Defeated   defeated = conduct_defeated(job->failed_by);
	Duration   waited = offer->now - candidate->copy.ready_at;
	List	  *with_copies = NIL;
	Bar		   bar = job->quorum > 1 ? offer_copy_bar(offer->node, job, &with_copies) : BAR_NONE;

	if (bar != BAR_NONE || !conduct_includes(defeated, offer->node->node_key))
		return bar;
	if (job->rejections > 0 && waited < clock_from_ms(settings.max_hold))
		return BAR_FAILED_IT;
	if (waited >= clock_from_ms(with_copies != NIL ? settings.max_hold : settings.offline_after))
		return BAR_NONE;
	return offer_has_other_takers(offer, defeated, with_copies) ? BAR_FAILED_IT : BAR_NONE;
}

static void
offer_pass(Offer *offer, Bar bar)
{
	const Candidate *candidate = &offer->candidates[offer->next++];

	if (offer->bar <= BAR_HOLDS_A_COPY && bar > offer->bar)
	{
		offer->bar = bar;
		offer->barred_job = candidate->job;
	}
	offer->passed++;
	offer->passed_now++;
	offer->passed_until = (Position){candidate->copy.place, candidate->copy.job_id};
	if (offer->passed_now == PASS_WITHOUT_BOOKMARK)
		offer_follow_bookmark(offer);
}

/* The first job that the node may have, or NULL.  Good until the next call on the offer. */
Candidate *
offer_next(Offer *offer)
{
	while (offer->passed_now < PASS_AT_MOST)
	{
		Candidate *candidate;
		Bar		   bar = BAR_NONE;

		offer_read_ahead(offer, 1);
		if (offer->next == offer->count)
			return NULL;

		candidate = &offer->candidates[offer->next];
		if (candidate->job != NULL)
			return candidate;

		candidate->job = offer_find_job(&candidate->copy);
		if (candidate->job != NULL && (bar = offer_bar(offer, candidate)) == BAR_NONE)
			return candidate;
		offer_pass(offer, bar);
	}
	return NULL;
}

/* The jobs that are ready for anyone, counted only as far as needed.  When unsure, there are enough. */
int64
offer_count(Offer *offer, int64 needed)
{
	int64 estimate = offer->hint->estimate - offer->taken;
	int64 counted;

	if (needed > COUNT_EXACTLY && estimate > COUNT_EXACTLY && !offer->exhausted)
		return estimate;

	offer_read_ahead(offer, Min(needed, COUNT_AT_MOST) - offer->passed);
	counted = offer->passed + offer->count - offer->next;
	return offer->exhausted ? counted : Max(counted, needed);
}

/*
 * Claims the job that offer_next() returned, unless a rival is first.  A job
 * with a quorum is locked, or two nodes of one account could each take a copy.
 */
bool
offer_take(Offer *offer)
{
	Candidate *candidate = &offer->candidates[offer->next++];
	Job		  *job = candidate->job;

	if (job->quorum > 1)
	{
		List *with_copies = NIL;

		store_refresh();
		if (!job_find(job->job_id, job) || !job_lock(job, LockWaitSkip) ||
			offer_copy_bar(offer->node, job, &with_copies) != BAR_NONE)
			return false;
	}
	if (!copy_delete(COPY_READY, &candidate->copy, LockWaitSkip))
		return false;
	offer->taken++;
	return true;
}

/* Its life runs from when it first reached a job that the account may have, or the end. */
static void
offer_leave_bookmark(const Offer *offer)
{
	Bookmark bookmark = {offer->passed_until, offer->now + UNFINISHED_BOOKMARK_LIFE, (uint32) offer->passed};

	if (offer->passed_now < PASS_AT_MOST)
	{
		bookmark.expires_at = offer->now + Max(BACKLOG_VERIFY_EVERY, offer->passed * BOOKMARK_LIFE_PER_JOB);
		if (offer->resumed)
			bookmark.expires_at = Min(bookmark.expires_at, offer->bookmark.expires_at);
	}
	bookmark_leave(offer->seat->board, offer->node->account, bookmark);
}

/* Passes on what the scan has learnt, if it was for a real request. */
void
offer_close(Offer *offer, bool requested)
{
	if (offer->hint->verifying && offer->hint->teaches)
		offer_read_ahead(offer, COUNT_AT_MOST);
	scan_end(&offer->ready.scan);
	if (!requested)
		return;

	backlog_learn_ready(offer->hint, offer->first, offer->seen, offer->exhausted && !offer->resumed);
	if (offer->passed_now >= PASS_WITHOUT_BOOKMARK)
		offer_leave_bookmark(offer);
}
