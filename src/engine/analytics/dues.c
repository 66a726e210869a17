/*
 * dues.c
 *     Adds up what each node did in a period, and what it was due.
 *
 * A long period comes in slices of an hour or a day, or a node would be owed a
 * part of a busy night's work for having been there on a quiet day.  Each slice
 * is shared out before the next begins, so memory follows the number of nodes
 * and not the length of the period.  Only the end shows what a queue's work is
 * to be counted in, so dues are kept in both measures.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "bounds.h"
#include "compat.h"
#include "engine/analytics/name_map.h"
#include "engine/analytics/dues.h"
#include "store/history.h"

typedef struct DuesNode
{
	const text *account;
	double		capacity; /* 0 if it has been removed */
	int32		slots;	  /* likewise */
} DuesNode;

typedef struct DuesQueue
{
	const text *name;
	NameMap	   *entries; /* by node_id */
	List	   *active;	 /* those with a part in the open slice */
	Activity	total;	 /* of the closed slices */
} DuesQueue;

/* One node at one queue. */
typedef struct DuesEntry
{
	bool	 active;
	Activity open; /* in the open slice */

	const DuesQueue *queue;
	const text		*node_id;
	DuesNode		 node;

	/* Over the closed slices. */
	bool   listed;
	double jobs;
	double cost;
	double greatest_weight;
	double weight_seconds;
	double present_seconds;
	double wanting_seconds;
	double room[DUE_MEASURES];
	double due[DUE_MEASURES];
	double due_by_weight[DUE_MEASURES];
} DuesEntry;

struct Dues
{
	HistoryReader reader;
	MemoryContext context;
	NameMap		 *nodes;
	NameMap		 *queues;
	TimestampTz	  slice;  /* the one that is open */
	List		 *active; /* the queues with a part in it */
	List		 *listed; /* the entries that had jobs or were heard */
	int			  entries;
	int			  next; /* among the listed */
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
}

static DuesQueue *
dues_queue(Dues *dues, const text *name)
{
	DuesQueue  *queue = name_map_find(dues->queues, name);
	const text *kept;

	if (queue != NULL)
		return queue;
	queue = name_map_add(dues->queues, name, &kept);
	*queue = (DuesQueue){kept, name_map_create(sizeof(DuesEntry))};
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

static void
dues_share_out(const List *entries, const DueSlice *slice, DueMeasure measure)
{
	DueClaim *claims = palloc(list_length(entries) * sizeof(DueClaim));
	ListCell *cell;
	DueLevel  level;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, entries)
		claims[foreach_current_index(cell)] = dues_claim(lfirst(cell), slice, measure);
	level = due_level(claims, list_length(entries));
	pfree(claims);

	foreach(cell, entries)
	{
		DuesEntry *entry = lfirst(cell);
		DueClaim   claim = dues_claim(entry, slice, measure);

		entry->room[measure] += claim.room;
		entry->due[measure] += due_at_level(&claim, level);
		entry->due_by_weight[measure] += due_by_weight(&claim, level);
	}
}

static void
dues_close_entry(Dues *dues, DuesEntry *entry)
{
	double weight = due_weight(&entry->open, entry->node.capacity);

	if (!entry->listed)
		dues->listed = lappend(dues->listed, entry);
	entry->listed = true;
	entry->jobs += entry->open.jobs;
	entry->cost += entry->open.cost;
	entry->greatest_weight = Max(entry->greatest_weight, weight);
	entry->weight_seconds += entry->open.weight_seconds;
	entry->present_seconds += entry->open.present_seconds;
	entry->wanting_seconds += entry->open.wanting_seconds;
}

static void
dues_close_queue(Dues *dues, DuesQueue *queue)
{
	DueSlice  slice = {0};
	List	 *present = NIL;
	ListCell *cell;

	foreach(cell, queue->active)
	{
		DuesEntry *entry = lfirst(cell);

		/* The totals of an hour at the period's edge include nodes that came only outside it. */
		if (entry->open.jobs <= 0 && !entry->open.heard)
			continue;
		present = lappend(present, entry);
		due_add_node(&slice, &entry->open);
		dues_close_entry(dues, entry);
	}

	due_add(&queue->total, &slice.total);
	dues_share_out(present, &slice, DUE_BY_COST);
	dues_share_out(present, &slice, DUE_BY_COUNT);
	list_free(present);

	foreach(cell, queue->active)
		((DuesEntry *) lfirst(cell))->active = false;
	list_free(queue->active);
	queue->active = NIL;
}

static void
dues_close_slice(Dues *dues)
{
	ListCell *cell;

	foreach(cell, dues->active)
		dues_close_queue(dues, lfirst(cell));
	list_free(dues->active);
	dues->active = NIL;
}

static void
dues_add_part(HistoryReader *reader, const HistoryPart *part)
{
	Dues		 *dues = (Dues *) reader;
	MemoryContext caller = MemoryContextSwitchTo(dues->context);
	DuesQueue	 *queue = dues_queue(dues, part->queue);
	DuesEntry	 *entry = dues_entry(dues, queue, part->node_id);

	if (part->slice != dues->slice)
		dues_close_slice(dues);
	dues->slice = part->slice;

	if (queue->active == NIL)
		dues->active = lappend(dues->active, queue);
	if (!entry->active)
	{
		queue->active = lappend(queue->active, entry);
		entry->active = true;
		entry->open = (Activity){0};
	}

	due_add(&entry->open, &part->activity);
	if (part->account != NULL && entry->node.account == NULL)
		entry->node.account = dues_keep(dues, part->account);
	MemoryContextSwitchTo(caller);
}

/* For a fairsched.period, and one queue or else NULL. */
Dues *
dues_compile(Datum period, const text *queue)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched dues", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Dues		 *dues = palloc(sizeof(Dues));

	*dues = (Dues){.reader = {dues_add_node, dues_add_part},
				   .context = context,
				   .nodes = name_map_create(sizeof(DuesNode)),
				   .queues = name_map_create(sizeof(DuesQueue))};
	history_read(&dues->reader, period, queue);
	dues_close_slice(dues);
	MemoryContextSwitchTo(caller);
	return dues;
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
						 .account = entry->node.account ? entry->node.account : entry->node_id,
						 .weight = entry->weight_seconds > 0 ? entry->weight_seconds / entry->present_seconds
															 : entry->greatest_weight,
						 .jobs = (int64) entry->jobs,
						 .work = measure == DUE_BY_COUNT ? entry->jobs : entry->cost,
						 .due = entry->due[measure],
						 .due_by_weight = entry->due_by_weight[measure],
						 .present_seconds = entry->present_seconds,
						 .wanting_seconds = entry->wanting_seconds};
	share->capacity = entry->node.capacity > 0 ? entry->node.capacity : share->weight;
	share->could_take = share->work + entry->room[measure];
	if (all_work > 0)
	{
		share->share = share->work / all_work;
		share->fair_share = share->due / all_work;
		share->findings = due_judge(share->work, share->due, all_work / total->jobs);
		share->surplus =
			due_surplus((DuePortion){share->work, share->due_by_weight}, entry->jobs, all_work / total->jobs);
	}
	return true;
}

void
dues_free(Dues *dues)
{
	MemoryContextDelete(dues->context);
}
