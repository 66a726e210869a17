/*
 * dues.c
 *     Adds up what each node did in a period, and what it was due.
 *
 * A long period comes in slices of an hour or a day, or a node would be owed a
 * part of a busy night's work for having been there on a quiet day.  Each slice
 * is shared out before the next begins, so memory follows the number of nodes
 * and not the length of the period.  Only the end shows what a queue's work is
 * to be counted in, so dues are kept in both measures.
 *
 * The nodes of an account that has one standing in the line form a pool.  That is
 * every account where account_power is below 1, and elsewhere one that has a
 * max_weight.  A pool claims as one, and its due is then divided among its nodes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/bitmapset.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "compat.h"
#include "engine/analytics/dues.h"
#include "engine/analytics/excerpt.h"
#include "engine/analytics/period.h"
#include "prefetch.h"

/* Rows come in no order of their nodes, so an entry is fetched into the cache this many rows early. */
#define LOOK_AHEAD 32

/* The nodes of one account at one queue. */
typedef struct Pool
{
	DueRule rule;

	/* In the open slice. */
	bool	 active;
	Activity open;
	DueClaim members; /* the sum of their claims, in the measure being shared out */

	DueSums sums; /* over the closed slices */
} Pool;

/* One node at one queue.  All zeros is nothing. */
typedef struct DuesEntry
{
	/* In the open slice. */
	bool	 active;
	int32	 slots; /* 0 if they are not known */
	Activity open;
	double	 weight;

	Pool *pool; /* NULL if it claims by itself */

	/* Over the closed slices. */
	double	greatest_weight;
	double	weight_seconds;
	double	present_seconds;
	double	wanting_seconds;
	DueSums sums;
} DuesEntry;

/* The entries are gone through in the order of their places, since a large fleet's fit in no cache. */
typedef struct DuesQueue
{
	MemberQueue *queue;
	DuesEntry	*entries; /* by place; they move when one is added */
	int			 nentries;
	int			 room;
	NameMap		*pools;	 /* by account */
	Bitmapset	*active; /* the entries with a part in the open slice */
	Bitmapset	*listed; /* those that had jobs or were heard, in the period in hand */
	Activity	 total;	 /* of its closed slices */
} DuesQueue;

struct Dues
{
	HistoryReader reader;
	MemoryContext context;
	const text	 *queue; /* NULL for all */
	Members		 *members;
	Excerpt		 *excerpt; /* the one that is kept, one of its own, or NULL */
	List		 *queues;  /* by number; NULL for one that has not been met */

	const Period *periods;
	int			  nperiods;
	int			  compiled;

	/* Of the period in hand. */
	const Period *period;
	TimestampTz	  slice;	   /* the one that is open */
	bool		  first_slice; /* it has the odd minutes at the start */
	List		 *active;	   /* the queues with a part in it */
	List		 *listed;	   /* the queues with listed entries */
	int			  next_queue;  /* among those */
	int			  last_place;  /* that dues_next returned of it */
};

/* Returns the queue, with an entry for each of its members. */
static DuesQueue *
dues_queue(Dues *dues, MemberQueue *of)
{
	MemoryContext caller = MemoryContextSwitchTo(dues->context);
	DuesQueue	 *queue;

	while (list_length(dues->queues) <= of->number)
		dues->queues = lappend(dues->queues, NULL);
	queue = list_nth(dues->queues, of->number);
	if (queue == NULL)
	{
		queue = palloc(sizeof(DuesQueue));
		*queue = (DuesQueue){.queue = of, .entries = palloc(0), .pools = name_map_create(sizeof(Pool))};
		lfirst(list_nth_cell(dues->queues, of->number)) = queue;
	}
	MemoryContextSwitchTo(caller);

	if (queue->room < of->count)
	{
		queue->room = of->room;
		queue->entries = repalloc_huge(queue->entries, queue->room * sizeof(DuesEntry));
	}
	while (queue->nentries < of->count)
		queue->entries[queue->nentries++] = (DuesEntry){0};
	return queue;
}

static DueClaim
dues_claim(const DuesEntry *entry, const DueSlice *slice, DueMeasure measure)
{
	return due_claim(slice, &entry->open, entry->weight, entry->slots, measure);
}

static DueClaim
dues_pool_claim(const Pool *pool, const DueSlice *slice, DueMeasure measure)
{
	DueClaim claim = pool->members;

	claim.claim = due_claim(slice, &pool->open, pool->open.weight, 0, measure).claim;
	return claim;
}

static DueLevel
dues_find_level(const List *entries, const List *pools, const DueSlice *slice, DueMeasure measure)
{
	DueClaim *claims = palloc(list_length(entries) * sizeof(DueClaim));
	int		  count = 0;
	ListCell *cell;
	DueLevel  level;

	foreach(cell, pools)
		((Pool *) lfirst(cell))->members = (DueClaim){0};
	foreach(cell, entries)
	{
		const DuesEntry *entry = lfirst(cell);
		DueClaim		 claim = dues_claim(entry, slice, measure);

		if (entry->pool != NULL)
			due_add_claim(&entry->pool->members, &claim);
		else
			claims[count++] = claim;
	}
	foreach(cell, pools)
		claims[count++] = dues_pool_claim(lfirst(cell), slice, measure);

	level = due_level(claims, count);
	pfree(claims);
	return level;
}

static void
dues_credit(DueSums *sums, DueMeasure measure, const DueClaim *claim, double due, double by_weight)
{
	sums->work[measure] += claim->work;
	sums->room[measure] += claim->room;
	sums->due[measure] += due;
	sums->due_by_weight[measure] += by_weight;
}

static void
dues_share_out(const List *entries, const List *pools, const DueSlice *slice, DueMeasure measure)
{
	DueLevel  level = dues_find_level(entries, pools, slice, measure);
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, entries)
	{
		DuesEntry *entry = lfirst(cell);
		Pool	  *pool = entry->pool;
		DueClaim   claim = dues_claim(entry, slice, measure);
		DueClaim   whole = pool != NULL ? dues_pool_claim(pool, slice, measure) : claim;
		double	   due = due_at_level(&whole, level);
		double	   by_weight = due_by_weight(&whole, level);

		if (pool != NULL)
		{
			due = due_of_member(&claim, &pool->members, due);
			by_weight = pool->members.claim > 0 ? by_weight * claim.claim / pool->members.claim : claim.work;
			dues_credit(&pool->sums, measure, &claim, due, by_weight);
		}
		dues_credit(&entry->sums, measure, &claim, due, by_weight);
	}
}

/* A removed node of which only the log tells is an account by itself. */
static const text *
dues_account(const Member *member)
{
	return member->account != NULL ? member->account : member->node_id;
}

/* NULL if the account's nodes are judged one by one. */
static Pool *
dues_pool(const Dues *dues, DuesQueue *queue, const text *account)
{
	DueRule rule = members_rule(dues->members, queue->queue, account);
	Pool   *pool;

	if (rule.power >= 1 && rule.max_weight <= 0)
		return NULL;
	pool = name_map_find(queue->pools, account);
	if (pool == NULL)
	{
		pool = name_map_add(queue->pools, account, NULL);
		*pool = (Pool){.rule = rule};
	}
	return pool;
}

static void
dues_close_entry(Dues *dues, DuesQueue *queue, int place)
{
	const Member *member = &queue->queue->members[place];
	DuesEntry	 *entry = &queue->entries[place];

	if (!bms_is_member(place, queue->listed))
	{
		if (queue->listed == NULL)
			dues->listed = lappend(dues->listed, queue);
		queue->listed = bms_add_member(queue->listed, place);
		entry->pool = dues_pool(dues, queue, dues_account(member));
	}
	entry->slots = member->slots;
	entry->weight = due_weight(&entry->open, member->capacity);
	entry->greatest_weight = Max(entry->greatest_weight, entry->weight);
	entry->weight_seconds += entry->open.weight_seconds;
	entry->present_seconds += entry->open.present_seconds;
	entry->wanting_seconds += entry->open.wanting_seconds;
}

/* Returns the list of active pools, with the entry's in it. */
static List *
dues_join_pool(List *pools, const DuesEntry *entry)
{
	Pool *pool = entry->pool;

	if (!pool->active)
	{
		pools = lappend(pools, pool);
		pool->active = true;
		pool->open = (Activity){0};
	}
	due_add(&pool->open, &entry->open);
	return pools;
}

static void
dues_close_queue(Dues *dues, DuesQueue *queue)
{
	DueSlice  slice = {0};
	List	 *present = NIL;
	List	 *pools = NIL;
	int		  place = -1;
	ListCell *cell;

	while ((place = bms_next_member(queue->active, place)) >= 0)
	{
		DuesEntry *entry = &queue->entries[place];

		entry->active = false;

		/* The totals of an hour at the period's edge include nodes that came only outside it. */
		if (entry->open.jobs <= 0 && !entry->open.heard)
			continue;
		present = lappend(present, entry);
		dues_close_entry(dues, queue, place);
		if (entry->pool != NULL)
			pools = dues_join_pool(pools, entry);
		else
			due_add_node(&slice, &entry->open);
	}
	foreach(cell, pools)
	{
		Pool *pool = lfirst(cell);

		due_pool(&pool->open, pool->rule);
		due_add_node(&slice, &pool->open);
		pool->active = false;
	}

	due_add(&queue->total, &slice.total);
	dues_share_out(present, pools, &slice, DUE_BY_COST);
	dues_share_out(present, pools, &slice, DUE_BY_COUNT);
	list_free(present);
	list_free(pools);
	bms_free(queue->active);
	queue->active = NULL;
}

/* Returns what the entry has done in the open slice. */
static inline Activity *
dues_activate(Dues *dues, DuesQueue *queue, int place)
{
	DuesEntry *entry = &queue->entries[place];

	Assert(place < queue->nentries);
	if (!entry->active)
	{
		MemoryContext caller = MemoryContextSwitchTo(dues->context);

		if (queue->active == NULL)
			dues->active = lappend(dues->active, queue);
		queue->active = bms_add_member(queue->active, place);
		entry->active = true;
		entry->open = (Activity){0};
		MemoryContextSwitchTo(caller);
	}
	return &entry->open;
}

static inline void
dues_count_lease(Activity *open, double cost, bool round_robin)
{
	open->jobs += 1;
	open->cost += cost;
	open->round_robin += round_robin;
}

static void
dues_add_lease(HistoryReader *reader, const HistoryLease *lease)
{
	Dues		*dues = (Dues *) reader;
	MemberQueue *queue = members_queue(dues->members, lease->queue);
	int			 place = members_place(dues->members, queue, lease->node_id, NULL);

	dues_count_lease(dues_activate(dues, dues_queue(dues, queue), place), lease->cost, lease->round_robin);
}

static void
dues_add_leases(Dues *dues, const ExcerptQueue *rows, TimestampTz since, TimestampTz until)
{
	DuesQueue *queue = dues_queue(dues, rows->queue);

	for (Size i = 0; i < rows->nleases; i++)
	{
		const ExcerptLease *lease = &rows->leases[i];

		CHECK_FOR_INTERRUPTS();
		if (lease->assigned_at < since || lease->assigned_at >= until)
			continue;
		if (i + LOOK_AHEAD < rows->nleases)
			prefetch(&queue->entries[lease[LOOK_AHEAD].place], offsetof(DuesEntry, weight));
		dues_count_lease(dues_activate(dues, queue, lease->place), lease->cost, lease->round_robin);
	}
}

static void
dues_read_log(Dues *dues, TimestampTz since, TimestampTz until)
{
	List	 *queues;
	ListCell *cell;

	if (since >= until)
		return;
	if (!excerpt_has_log(dues->excerpt, since, until, dues->queue))
	{
		history_read_log(&dues->reader, since, until, dues->queue);
		return;
	}
	queues = excerpt_queues(dues->excerpt, dues->queue);
	foreach(cell, queues)
		dues_add_leases(dues, lfirst(cell), since, until);
	list_free(queues);
}

static void
dues_close_slice(Dues *dues)
{
	MemoryContext caller = MemoryContextSwitchTo(dues->context);
	ListCell	 *cell;

	if (dues->first_slice)
		dues_read_log(dues, dues->period->since, dues->period->whole_since);
	dues->first_slice = false;

	foreach(cell, dues->active)
		dues_close_queue(dues, lfirst(cell));
	list_free(dues->active);
	dues->active = NIL;
	MemoryContextSwitchTo(caller);
}

static void
dues_enter_slice(Dues *dues, TimestampTz start)
{
	if (!dues->period->by_the_hour || start <= dues->slice)
		return;
	dues_close_slice(dues);
	dues->slice = start;
}

static void
dues_add_part(HistoryReader *reader, const HistoryPart *part)
{
	Dues		*dues = (Dues *) reader;
	MemberQueue *queue = members_queue(dues->members, part->queue);
	int		 place = part->node_id != NULL ? members_place(dues->members, queue, part->node_id, part->account)
										   : members_place_by_key(dues->members, queue, part->node_key);
	Activity taken;

	if (place < 0 || !period_take(dues->period, &part->record, &taken))
		return;
	dues_enter_slice(dues, part->record.period_start);
	due_add(dues_activate(dues, dues_queue(dues, queue), place), &taken);
}

static void
dues_add_parts(Dues *dues, const ExcerptQueue *rows)
{
	DuesQueue *queue = dues_queue(dues, rows->queue);
	Activity   taken;

	Assert(!dues->period->by_the_hour);
	for (Size i = 0; i < rows->nparts; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!period_take(dues->period, &rows->parts[i].record, &taken))
			continue;
		if (i + LOOK_AHEAD < rows->nparts)
			prefetch(&queue->entries[rows->parts[i + LOOK_AHEAD].place], offsetof(DuesEntry, weight));
		due_add(dues_activate(dues, queue, rows->parts[i].place), &taken);
	}
}

static bool
dues_can_use(const Dues *dues, const Excerpt *excerpt, const Period *period)
{
	return !period->by_the_hour && period->since < period->until &&
		   excerpt_has_parts(excerpt, period->since, period->until, dues->queue);
}

/* Makes an excerpt if later periods end within an hour of this one's start, and so need the same totals. */
static void
dues_read_ahead(Dues *dues)
{
	Period all = *dues->period;

	Assert(dues->excerpt == NULL || dues->excerpt != excerpt_kept());
	if (dues->excerpt != NULL)
		excerpt_free(dues->excerpt);
	dues->excerpt = NULL;

	for (int i = dues->compiled + 1; i < dues->nperiods; i++)
	{
		if (dues->periods[i].until > all.since + USECS_PER_HOUR)
			break;
		all.until = dues->periods[i].until;
		all.whole_until = dues->periods[i].whole_until;
	}
	if (all.until > dues->period->until && !all.by_the_hour)
	{
		MemoryContext caller = MemoryContextSwitchTo(dues->context);

		dues->excerpt = excerpt_read_parts(dues->members, &all, dues->queue);
		MemoryContextSwitchTo(caller);
	}
}

static void
dues_read_parts(Dues *dues)
{
	List	 *queues;
	ListCell *cell;

	if (!dues_can_use(dues, dues->excerpt, dues->period))
		dues_read_ahead(dues);
	if (!dues_can_use(dues, dues->excerpt, dues->period))
	{
		history_read_parts(&dues->reader, dues->period, dues->queue);
		return;
	}
	queues = excerpt_queues(dues->excerpt, dues->queue);
	foreach(cell, queues)
		dues_add_parts(dues, lfirst(cell));
	list_free(queues);
}

/* For periods that follow one another, and one queue or else NULL.  Both must outlast the dues. */
Dues *
dues_begin(const Period *periods, int count, const text *queue)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched dues", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Dues		 *dues = palloc(sizeof(Dues));

	*dues = (Dues){.reader = {.part = dues_add_part, .lease = dues_add_lease},
				   .context = context,
				   .queue = queue,
				   .periods = periods,
				   .nperiods = count};
	dues->excerpt = excerpt_kept();
	for (int i = 0; i < count; i++)
	{
		if (!dues_can_use(dues, dues->excerpt, &periods[i]))
			dues->excerpt = NULL;
	}
	dues->members = dues->excerpt != NULL ? excerpt_members(dues->excerpt) : members_read();
	MemoryContextSwitchTo(caller);
	return dues;
}

static void
dues_clear_queue(DuesQueue *queue)
{
	int place = -1;

	while ((place = bms_next_member(queue->listed, place)) >= 0)
	{
		DuesEntry *entry = &queue->entries[place];

		if (entry->pool != NULL)
			entry->pool->sums = (DueSums){0};
		*entry = (DuesEntry){0};
	}
	bms_free(queue->listed);
	queue->listed = NULL;
	queue->total = (Activity){0};
}

static void
dues_open_period(Dues *dues)
{
	ListCell *cell;

	foreach(cell, dues->listed)
		dues_clear_queue(lfirst(cell));
	list_free(dues->listed);
	dues->listed = NIL;
	dues->next_queue = 0;
	dues->last_place = -1;
	dues->period = &dues->periods[dues->compiled];

	/* The hour that the period begins in starts no later than this, and the next one starts later. */
	dues->slice = dues->period->since;
	dues->first_slice = true;
}

/* Works out the next period, whose shares dues_next then returns. */
void
dues_compile(Dues *dues)
{
	Assert(dues->compiled < dues->nperiods);
	dues_open_period(dues);
	dues_read_parts(dues);
	dues_enter_slice(dues, dues->period->whole_until);
	dues_read_log(dues, dues->period->whole_until, dues->period->until);
	dues_close_slice(dues);
	dues->compiled++;
}

/* A node of a pool has the pool's findings, and a part of its surplus. */
static void
dues_judge(NodeShare *share, const DuesEntry *entry, DueMeasure measure, double turn)
{
	const DueSums *sums = entry->pool != NULL ? &entry->pool->sums : &entry->sums;
	DuePortion	   portion = {sums->work[measure], sums->due_by_weight[measure]};

	share->findings = due_judge(portion.work, sums->due[measure], turn);
	if (portion.work > 0)
		share->surplus = due_surplus(portion, sums->work[DUE_BY_COUNT], turn) * (share->work / portion.work);
}

static void
dues_describe(NodeShare *share, const DuesQueue *queue, int place)
{
	const Member	*member = &queue->queue->members[place];
	const DuesEntry *entry = &queue->entries[place];
	DueMeasure		 measure = due_measure(&queue->total);
	double			 all_work = due_work(&queue->total, measure);

	*share = (NodeShare){.queue = queue->queue->name,
						 .node_id = member->node_id,
						 .account = dues_account(member),
						 .weight = entry->weight_seconds > 0 ? entry->weight_seconds / entry->present_seconds
															 : entry->greatest_weight,
						 .jobs = (int64) entry->sums.work[DUE_BY_COUNT],
						 .work = entry->sums.work[measure],
						 .due = entry->sums.due[measure],
						 .due_by_weight = entry->sums.due_by_weight[measure],
						 .pooled = entry->pool != NULL,
						 .present_seconds = entry->present_seconds,
						 .wanting_seconds = entry->wanting_seconds};
	share->capacity = member->capacity > 0 ? member->capacity : share->weight;
	share->could_take = share->work + entry->sums.room[measure];
	if (all_work > 0)
	{
		share->share = share->work / all_work;
		share->fair_share = share->due / all_work;
		dues_judge(share, entry, measure, all_work / queue->total.jobs);
	}
}

/* Returns false after the last share.  Its texts last as long as the dues. */
bool
dues_next(Dues *dues, NodeShare *share)
{
	while (dues->next_queue < list_length(dues->listed))
	{
		const DuesQueue *queue = list_nth(dues->listed, dues->next_queue);

		dues->last_place = bms_next_member(queue->listed, dues->last_place);
		if (dues->last_place >= 0)
		{
			dues_describe(share, queue, dues->last_place);
			return true;
		}
		dues->next_queue++;
		dues->last_place = -1;
	}
	return false;
}

void
dues_free(Dues *dues)
{
	MemoryContextDelete(dues->context);
}
