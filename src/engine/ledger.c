/*
 * ledger.c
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
#include "engine/directory.h"
#include "engine/ledger.h"
#include "store/history.h"

typedef struct LedgerNode
{
	const text *account;
	double		capacity; /* 0 if it has been removed */
	int32		slots;	  /* likewise */
} LedgerNode;

typedef struct LedgerQueue
{
	const text *name;
	Directory  *entries; /* by node_id */
	List	   *active;	 /* those with a part in the open slice */
	Activity	total;	 /* of the closed slices */
} LedgerQueue;

/* One node at one queue. */
typedef struct LedgerEntry
{
	bool	 active;
	Activity open; /* in the open slice */

	const LedgerQueue *queue;
	const text		  *node_id;
	LedgerNode		   node;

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
} LedgerEntry;

struct Ledger
{
	HistoryReader reader;
	MemoryContext context;
	Directory	 *nodes;
	Directory	 *queues;
	TimestampTz	  slice;  /* the one that is open */
	List		 *active; /* the queues with a part in it */
	List		 *listed; /* the entries that had jobs or were heard */
	int			  entries;
	int			  next; /* among the listed */
};

static const text *
ledger_keep(const Ledger *ledger, const text *name)
{
	return memcpy(MemoryContextAlloc(ledger->context, VARSIZE_ANY(name)), name, VARSIZE_ANY(name));
}

static void
ledger_add_node(HistoryReader *reader, const HistoryNode *row)
{
	Ledger	   *ledger = (Ledger *) reader;
	LedgerNode *node = directory_add(ledger->nodes, row->node_id, NULL);

	*node = (LedgerNode){ledger_keep(ledger, row->account), row->capacity, row->slots};
}

static LedgerQueue *
ledger_queue(Ledger *ledger, const text *name)
{
	LedgerQueue *queue = directory_find(ledger->queues, name);
	const text	*kept;

	if (queue != NULL)
		return queue;
	queue = directory_add(ledger->queues, name, &kept);
	*queue = (LedgerQueue){kept, directory_create(sizeof(LedgerEntry))};
	return queue;
}

static LedgerEntry *
ledger_entry(Ledger *ledger, LedgerQueue *queue, const text *node_id)
{
	LedgerEntry		 *entry = directory_find(queue->entries, node_id);
	const LedgerNode *node;
	const text		 *kept;

	if (entry != NULL)
		return entry;
	if (++ledger->entries > LIMIT_SHARES)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("a period cannot have more than %d pairs of a node and a queue", LIMIT_SHARES),
						errhint("Ask about one queue, or a shorter period.")));

	node = directory_find(ledger->nodes, node_id);
	entry = directory_add(queue->entries, node_id, &kept);
	*entry = (LedgerEntry){.queue = queue, .node_id = kept, .node = node ? *node : (LedgerNode){0}};
	return entry;
}

static DueClaim
ledger_claim(const LedgerEntry *entry, const DueSlice *slice, DueMeasure measure)
{
	double weight = due_weight(&entry->open, entry->node.capacity);

	return due_claim(slice, &entry->open, weight, entry->node.slots, measure);
}

static void
ledger_share_out(const List *entries, const DueSlice *slice, DueMeasure measure)
{
	DueClaim *claims = palloc(list_length(entries) * sizeof(DueClaim));
	ListCell *cell;
	double	  level;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, entries)
		claims[foreach_current_index(cell)] = ledger_claim(lfirst(cell), slice, measure);
	level = due_level(claims, list_length(entries));
	pfree(claims);

	foreach(cell, entries)
	{
		LedgerEntry *entry = lfirst(cell);
		DueClaim	 claim = ledger_claim(entry, slice, measure);

		entry->room[measure] += claim.room;
		entry->due[measure] += due_at_level(&claim, level);
	}
}

static void
ledger_close_entry(Ledger *ledger, LedgerEntry *entry)
{
	double weight = due_weight(&entry->open, entry->node.capacity);

	if (!entry->listed)
		ledger->listed = lappend(ledger->listed, entry);
	entry->listed = true;
	entry->jobs += entry->open.jobs;
	entry->cost += entry->open.cost;
	entry->greatest_weight = Max(entry->greatest_weight, weight);
	entry->weight_seconds += entry->open.weight_seconds;
	entry->present_seconds += entry->open.present_seconds;
	entry->wanting_seconds += entry->open.wanting_seconds;
}

static void
ledger_close_queue(Ledger *ledger, LedgerQueue *queue)
{
	DueSlice  slice = {0};
	List	 *present = NIL;
	ListCell *cell;

	foreach(cell, queue->active)
	{
		LedgerEntry *entry = lfirst(cell);

		/* The totals of an hour at the period's edge include nodes that came only outside it. */
		if (entry->open.jobs <= 0 && !entry->open.heard)
			continue;
		present = lappend(present, entry);
		due_add_node(&slice, &entry->open);
		ledger_close_entry(ledger, entry);
	}

	due_add(&queue->total, &slice.total);
	ledger_share_out(present, &slice, DUE_BY_COST);
	ledger_share_out(present, &slice, DUE_BY_COUNT);
	list_free(present);

	foreach(cell, queue->active)
		((LedgerEntry *) lfirst(cell))->active = false;
	list_free(queue->active);
	queue->active = NIL;
}

static void
ledger_close_slice(Ledger *ledger)
{
	ListCell *cell;

	foreach(cell, ledger->active)
		ledger_close_queue(ledger, lfirst(cell));
	list_free(ledger->active);
	ledger->active = NIL;
}

static void
ledger_add_part(HistoryReader *reader, const HistoryPart *part)
{
	Ledger		 *ledger = (Ledger *) reader;
	MemoryContext caller = MemoryContextSwitchTo(ledger->context);
	LedgerQueue	 *queue = ledger_queue(ledger, part->queue);
	LedgerEntry	 *entry = ledger_entry(ledger, queue, part->node_id);

	if (part->slice != ledger->slice)
		ledger_close_slice(ledger);
	ledger->slice = part->slice;

	if (queue->active == NIL)
		ledger->active = lappend(ledger->active, queue);
	if (!entry->active)
	{
		queue->active = lappend(queue->active, entry);
		entry->active = true;
		entry->open = (Activity){0};
	}

	due_add(&entry->open, &part->activity);
	if (part->account != NULL && entry->node.account == NULL)
		entry->node.account = ledger_keep(ledger, part->account);
	MemoryContextSwitchTo(caller);
}

/* For a fairsched.period, and one queue or else NULL. */
Ledger *
ledger_compile(Datum period, const text *queue)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched ledger", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Ledger		 *ledger = palloc(sizeof(Ledger));

	*ledger = (Ledger){.reader = {ledger_add_node, ledger_add_part},
					   .context = context,
					   .nodes = directory_create(sizeof(LedgerNode)),
					   .queues = directory_create(sizeof(LedgerQueue))};
	history_read(&ledger->reader, period, queue);
	ledger_close_slice(ledger);
	MemoryContextSwitchTo(caller);
	return ledger;
}

/* Returns false after the last share.  Its texts last as long as the ledger. */
bool
ledger_next(Ledger *ledger, NodeShare *share)
{
	const LedgerEntry *entry;
	const Activity	  *total;
	DueMeasure		   measure;
	double			   all_work;

	if (ledger->next == list_length(ledger->listed))
		return false;
	entry = list_nth(ledger->listed, ledger->next++);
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
						 .present_seconds = entry->present_seconds,
						 .wanting_seconds = entry->wanting_seconds};
	share->capacity = entry->node.capacity > 0 ? entry->node.capacity : share->weight;
	share->could_take = share->work + entry->room[measure];
	if (all_work > 0)
	{
		share->share = share->work / all_work;
		share->fair_share = share->due / all_work;
		share->findings = due_judge(share->work, share->due, all_work / total->jobs);
	}
	return true;
}

void
ledger_free(Ledger *ledger)
{
	MemoryContextDelete(ledger->context);
}
