/*
 * camps.c
 *     Which of a job's answers agree with each other.
 *
 * Answers that agree form a camp, which is named by its founder's digest.  Without
 * a tolerance, an answer's camp is simply its own digest, and no result is read.
 *
 * Agreement within a tolerance is not transitive, so such an answer is compared
 * with founders only, and a camp cannot drift.  That is done once, under the job's
 * lock, and the camp is stored.  So each answer adds one to one camp and changes
 * nothing else, even if the queue's tolerance is altered.  requeue.c relies on it.
 */
#include "postgres.h"

#include "engine/settling/camps.h"
#include "engine/settling/digest.h"
#include "engine/settling/likeness.h"
#include "store/store.h"

/* The camps that one answer is compared with.  The limit keeps a job's cost linear in its answers. */
#define MAX_COMPARISONS 16

static const pg_uuid_t none;

static bool
camps_equal(const pg_uuid_t *a, const pg_uuid_t *b)
{
	return memcmp(a->data, b->data, UUID_LEN) == 0;
}

/* All zeros if it has yet to be placed. */
static const pg_uuid_t *
camps_name(const Answer *answer)
{
	return answer->tolerance > 0 ? &answer->camp : &answer->digest;
}

bool
camps_are_the_same(const Answer *a, const Answer *b)
{
	return camps_equal(camps_name(a), camps_name(b));
}

static Camp *
camps_find(const List *camps, const Answer *answer)
{
	ListCell *cell;

	foreach(cell, camps)
	{
		if (camps_are_the_same(((Camp *) lfirst(cell))->founder, answer))
			return lfirst(cell);
	}
	return NULL;
}

/* The camps of the answers that have been placed, in the order of their first assignments. */
List *
camps_list(const List *answers)
{
	List	 *camps = NIL;
	ListCell *cell;

	foreach(cell, answers)
	{
		const Answer *answer = lfirst(cell);
		Camp		 *camp;

		if (camps_equal(camps_name(answer), &none))
			continue;
		if ((camp = camps_find(camps, answer)) == NULL)
			camps = lappend(camps, camp = palloc0(sizeof(Camp)));

		/* An answer to an earlier assignment may have joined a later one's camp. */
		if (camp->size++ == 0 || !camps_equal(&camp->founder->digest, camps_name(answer)))
			camp->founder = answer;
	}
	return camps;
}

/* The larger first, and then the newer. */
static int
camps_compare(const ListCell *a, const ListCell *b)
{
	const Camp *first = lfirst(a);
	const Camp *second = lfirst(b);

	if (first->size != second->size)
		return second->size - first->size;
	return timestamp_cmp_internal(second->founder->answered_at, first->founder->answered_at);
}

static pg_uuid_t
camps_choose(const Answer *answer, const List *answers)
{
	List	 *camps = camps_list(answers);
	pg_uuid_t name = answer->digest;

	list_sort(camps, camps_compare);
	for (int i = 0; i < Min(list_length(camps), MAX_COMPARISONS); i++)
	{
		const Answer *founder = ((Camp *) list_nth(camps, i))->founder;

		if (camps_equal(&founder->digest, &answer->digest) ||
			likeness_within(founder->result, answer->result, answer->tolerance))
		{
			name = founder->digest;
			break;
		}
	}
	list_free_deep(camps);
	return name;
}

/* Gives a camp to each of a job's answers that has none.  The caller holds the job's lock. */
void
camps_place(const List *answers)
{
	bool	  placed = false;
	ListCell *cell;

	foreach(cell, answers)
	{
		Answer *answer = lfirst(cell);

		if (!camps_equal(camps_name(answer), &none))
			continue;

		/* An answer that was stored by version 0.1.0 has no digest. */
		if (camps_equal(&answer->digest, &none))
			answer->digest = digest_of(answer->result);
		if (answer->tolerance > 0)
			answer->camp = camps_choose(answer, answers);
		answer_update(answer);
		placed = true;
	}
	if (placed)
		store_refresh();
}
