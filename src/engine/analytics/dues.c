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
 * The steps of a series that fit in an hour need the same totals and presence,
 * so those are read once for them all, and kept.
 *
 * A pool of an account's nodes claims as one, and its due is then divided among
 * them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "bounds.h"
#include "compat.h"
#include "engine/analytics/dues.h"
#include "engine/analytics/excerpt.h"
#include "engine/analytics/name_map.h"
#include "engine/analytics/period.h"
#include "engine/analytics/pools.h"

typedef struct DuesNode
{
	const text *account;
	double		capacity; /* 0 if it has been removed */
	int32		slots;	  /* likewise */
} DuesNode;

typedef struct DuesQueue
{
	const text		  *name;
	NameMap			  *entries;	 /* by node_id */
	List			  *active;	 /* those with a part in the open slice */
	Activity		   total;	 /* of the closed slices */
	struct DuesEntry **by_place; /* among the nodes of the excerpt; filled as they are met */
} DuesQueue;

/* One node at one queue. */
typedef struct DuesEntry
{
	bool	 active;
	Activity open; /* in the open slice */

	DuesQueue  *queue;
	const text *node_id;
	DuesNode	node;
	Pool	   *pool; /* NULL if it claims by itself */

	/* Over the closed slices. */
	bool	listed;
	double	greatest_weight;
	double	weight_seconds;
	double	present_seconds;
	double	wanting_seconds;
	DueSums sums;
} DuesEntry;

typedef struct DuesRecord
{
	DuesEntry	 *entry;
	HistoryRecord record;
} DuesRecord;

struct Dues
{
	HistoryReader reader;
	MemoryContext context;
	const text	 *queue; /* NULL for all */
	NameMap		 *nodes;
	NameMap		 *queues;
	Pools		 *pools;
	int			  entries;

	const Period *periods;
	int			  nperiods;
	int			  compiled;

	/* What the periods before kept_for need of everything but the log. */
	int			kept_for;
	DuesRecord *kept;
	Size		nkept;
	Size		kept_room;

	/* Of the period in hand. */
	const Period *period;
	TimestampTz	  slice;	   /* the one that is open */
	bool		  first_slice; /* it has the odd minutes at the start */
	List		 *active;	   /* the queues with a part in it */
	List		 *listed;	   /* the entries that had jobs or were heard */
	int			  next;		   /* among the listed */
};

static const text *
dues_keep(const Dues *dues, const text *name)
{
	return memcpy(MemoryContextAlloc(dues->context, VARSIZE_ANY(name)), name, VARSIZE_ANY(name));
}

static void
dues_add_node(HistoryReader *reader, const HistoryNode *row)
{
	Dues	 *dues = (Dues *) reader;
	DuesNode *node = name_map_add(dues->nodes, row->node_id, NULL);

	*node = (DuesNode){dues_keep(dues, row->account), row->capacity, row->slots};
	if (row->account_max_weight > 0)
		pools_set_max_weight(dues->pools, row->account, row->account_max_weight);
}

static void
dues_add_power(HistoryReader *reader, const text *queue, double account_power)
{
	pools_set_power(((Dues *) reader)->pools, queue, account_power);
}

static DuesQueue *
dues_queue(Dues *dues, const text *name)
{
	DuesQueue	 *queue = name_map_find(dues->queues, name);
	const text	 *kept;
	MemoryContext caller;

	if (queue != NULL)
		return queue;
	caller = MemoryContextSwitchTo(dues->context);
	queue = name_map_add(dues->queues, name, &kept);
	*queue = (DuesQueue){kept, name_map_create(sizeof(DuesEntry))};
	MemoryContextSwitchTo(caller);
	return queue;
}

static DuesEntry *
dues_entry(Dues *dues, DuesQueue *queue, const text *node_id)
{
	DuesEntry	   *entry = name_map_find(queue->entries, node_id);
	const DuesNode *node;
	const text	   *kept;

	if (entry != NULL)
		return entry;
	if (++dues->entries > LIMIT_SHARES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("a period cannot have more than %d pairs of a node and a queue", LIMIT_SHARES),
						errhint("Ask about one queue, or a shorter period.")));

	node = name_map_find(dues->nodes, node_id);
	entry = name_map_add(queue->entries, node_id, &kept);
	*entry = (DuesEntry){.queue = queue, .node_id = kept, .node = node ? *node : (DuesNode){0}};
	return entry;
}

static DueClaim
dues_claim(const DuesEntry *entry, const DueSlice *slice, DueMeasure measure)
{
	double weight = due_weight(&entry->open, entry->node.capacity);

	return due_claim(slice, &entry->open, weight, entry->node.slots, measure);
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
dues_account(const DuesEntry *entry)
{
	return entry->node.account != NULL ? entry->node.account : entry->node_id;
}

static void
dues_close_entry(Dues *dues, DuesEntry *entry)
{
	double weight = due_weight(&entry->open, entry->node.capacity);

	if (!entry->listed)
	{
		dues->listed = lappend(dues->listed, entry);
		entry->pool = pools_find(dues->pools, entry->queue->name, dues_account(entry));
	}
	entry->listed = true;
	entry->greatest_weight = Max(entry->greatest_weight, weight);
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
	ListCell *cell;

	foreach(cell, queue->active)
	{
		DuesEntry *entry = lfirst(cell);

		/* The totals of an hour at the period's edge include nodes that came only outside it. */
		if (entry->open.jobs <= 0 && !entry->open.heard)
			continue;
		present = lappend(present, entry);
		dues_close_entry(dues, entry);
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

	foreach(cell, queue->active)
		((DuesEntry *) lfirst(cell))->active = false;
	list_free(queue->active);
	queue->active = NIL;
}

/* Returns what the entry has done in the open slice. */
static Activity *
dues_activate(Dues *dues, DuesEntry *entry)
{
	if (!entry->active)
	{
		MemoryContext caller = MemoryContextSwitchTo(dues->context);

		if (entry->queue->active == NIL)
			dues->active = lappend(dues->active, entry->queue);
		entry->queue->active = lappend(entry->queue->active, entry);
		entry->active = true;
		entry->open = (Activity){0};
		MemoryContextSwitchTo(caller);
	}
	return &entry->open;
}

static void
dues_count_lease(Dues *dues, DuesEntry *entry, double cost, bool round_robin)
{
	Activity *open = dues_activate(dues, entry);

	open->jobs += 1;
	open->cost += cost;
	open->round_robin += round_robin;
}

static void
dues_add_lease(HistoryReader *reader, const HistoryLease *lease)
{
	Dues *dues = (Dues *) reader;

	dues_count_lease(dues, dues_entry(dues, dues_queue(dues, lease->queue), lease->node_id), lease->cost,
					 lease->round_robin);
}

static void
dues_add_excerpt(Dues *dues, const ExcerptQueue *excerpt, TimestampTz since, TimestampTz until)
{
	DuesQueue *queue = dues_queue(dues, excerpt->name);

	if (queue->by_place == NULL)
		queue->by_place =
			MemoryContextAllocZero(dues->context, list_length(excerpt->nodes) * sizeof(DuesEntry *));
	for (int i = 0; i < excerpt->nleases; i++)
	{
		const ExcerptLease *lease = &excerpt->leases[i];
		DuesEntry		  **entry = &queue->by_place[lease->node];

		CHECK_FOR_INTERRUPTS();
		if (lease->assigned_at < since || lease->assigned_at >= until)
			continue;
		if (*entry == NULL)
			*entry = dues_entry(dues, queue, list_nth(excerpt->nodes, (int) lease->node));
		dues_count_lease(dues, *entry, lease->cost, lease->round_robin);
	}
}

static void
dues_read_log(Dues *dues, TimestampTz since, TimestampTz until)
{
	List	 *queues;
	ListCell *cell;

	if (since >= until)
		return;
	if (!excerpt_covers(since, until, dues->queue))
	{
		history_read_log(&dues->reader, since, until, dues->queue);
		return;
	}
	queues = excerpt_queues(dues->queue);
	foreach(cell, queues)
		dues_add_excerpt(dues, lfirst(cell), since, until);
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
dues_count(Dues *dues, DuesEntry *entry, const HistoryRecord *record)
{
	Activity part;

	if (!period_take(dues->period, record, &part))
		return;
	dues_enter_slice(dues, record->period_start);
	due_add(dues_activate(dues, entry), &part);
}

static void
dues_add_part(HistoryReader *reader, const HistoryPart *part)
{
	Dues	  *dues = (Dues *) reader;
	DuesEntry *entry = dues_entry(dues, dues_queue(dues, part->queue), part->node_id);

	if (entry->node.account == NULL)
		entry->node.account = dues_keep(dues, part->account);
	if (dues->compiled >= dues->kept_for)
	{
		dues_count(dues, entry, &part->record);
		return;
	}
	if (dues->nkept == dues->kept_room)
	{
		dues->kept_room *= 2;
		dues->kept = repalloc_huge(dues->kept, dues->kept_room * sizeof(DuesRecord));
	}
	dues->kept[dues->nkept++] = (DuesRecord){entry, part->record};
}

/* For periods that follow one another, and one queue or else NULL.  Both must outlast the dues. */
Dues *
dues_begin(const Period *periods, int count, const text *queue)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched dues", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Dues		 *dues = palloc(sizeof(Dues));

	*dues = (Dues){.reader = {dues_add_power, dues_add_node, dues_add_part, dues_add_lease},
				   .context = context,
				   .queue = queue,
				   .nodes = name_map_create(sizeof(DuesNode)),
				   .queues = name_map_create(sizeof(DuesQueue)),
				   .pools = pools_create(),
				   .periods = periods,
				   .nperiods = count,
				   .kept = palloc(sizeof(DuesRecord)),
				   .kept_room = 1};
	history_read_fleet(&dues->reader);
	MemoryContextSwitchTo(caller);
	return dues;
}

static void
dues_open_period(Dues *dues)
{
	ListCell *cell;

	foreach(cell, dues->listed)
	{
		DuesEntry *entry = lfirst(cell);

		entry->queue->total = (Activity){0};
		if (entry->pool != NULL)
			entry->pool->sums = (DueSums){0};
		*entry = (DuesEntry){.queue = entry->queue, .node_id = entry->node_id, .node = entry->node};
	}
	list_free(dues->listed);
	dues->listed = NIL;
	dues->next = 0;
	dues->period = &dues->periods[dues->compiled];

	/* The hour that the period begins in starts no later than this, and the next one starts later. */
	dues->slice = dues->period->since;
	dues->first_slice = true;
}

/* Reads for the period in hand, and for those after it that end within an hour of its start. */
static void
dues_read_parts(Dues *dues)
{
	Period all = *dues->period;

	for (int i = dues->compiled + 1; i < dues->nperiods; i++)
	{
		if (dues->periods[i].until > all.since + USECS_PER_HOUR)
			break;
		all.until = dues->periods[i].until;
		all.whole_until = dues->periods[i].whole_until;
		dues->kept_for = i + 1;
	}
	dues->nkept = 0;
	history_read_parts(&dues->reader, &all, dues->queue);
}

/* Works out the next period, whose shares dues_next then returns. */
void
dues_compile(Dues *dues)
{
	Assert(dues->compiled < dues->nperiods);
	dues_open_period(dues);

	if (dues->compiled >= dues->kept_for)
		dues_read_parts(dues);
	for (Size i = 0; i < dues->nkept; i++)
		dues_count(dues, dues->kept[i].entry, &dues->kept[i].record);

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

/* Returns false after the last share.  Its texts last as long as the dues. */
bool
dues_next(Dues *dues, NodeShare *share)
{
	const DuesEntry *entry;
	const Activity	*total;
	DueMeasure		 measure;
	double			 all_work;

	if (dues->next == list_length(dues->listed))
		return false;
	entry = list_nth(dues->listed, dues->next++);
	total = &entry->queue->total;
	measure = due_measure(total);
	all_work = due_work(total, measure);

	*share = (NodeShare){.queue = entry->queue->name,
						 .node_id = entry->node_id,
						 .account = dues_account(entry),
						 .weight = entry->weight_seconds > 0 ? entry->weight_seconds / entry->present_seconds
															 : entry->greatest_weight,
						 .jobs = (int64) entry->sums.work[DUE_BY_COUNT],
						 .work = entry->sums.work[measure],
						 .due = entry->sums.due[measure],
						 .due_by_weight = entry->sums.due_by_weight[measure],
						 .pooled = entry->pool != NULL,
						 .present_seconds = entry->present_seconds,
						 .wanting_seconds = entry->wanting_seconds};
	share->capacity = entry->node.capacity > 0 ? entry->node.capacity : share->weight;
	share->could_take = share->work + entry->sums.room[measure];
	if (all_work > 0)
	{
		share->share = share->work / all_work;
		share->fair_share = share->due / all_work;
		dues_judge(share, entry, measure, all_work / total->jobs);
	}
	return true;
}

void
dues_free(Dues *dues)
{
	MemoryContextDelete(dues->context);
}
