/*
 * backup.c
 *     Lends a node that has found no job a second copy of one that has run for too long.
 *
 * The straggler's own lease is not touched, or a taker that forgot its transaction would
 * hold up that node.  The job's lock decides among takers.  engine/settling/race.c says
 * how the two leases end.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/instrument.h"

#include "engine/leasing/backup.h"
#include "engine/leasing/slots.h"
#include "engine/nodes.h"
#include "engine/settling/conduct.h"
#include "shared/effects.h"
#include "shared/lookout.h"
#include "store/deferred.h"
#include "store/store.h"
#include "store/watch.h"

/* Of each kind, one look reads at most this many leases, and keeps this many that other accounts hold. */
#define READ_OF_KIND 64
#define KEPT_OF_KIND 8

/* Stragglers whose jobs one request looks at. */
#define TRIES 32

/* With many kinds or an old snapshot a look is slow.  For each so many pages, the queue then rests this long. */
#define PAGES_PER_REST 256
#define REST		   (USECS_PER_SEC / 200)

/* How soon a waiter looks again when there are stragglers, and it may have none of them. */
#define LOOK_AGAIN (USECS_PER_SEC / 10)

typedef struct Look
{
	const Taker	 *taker;
	double		  handicap;
	List		 *stragglers; /* of Watch */
	LookoutLesson lesson;
} Look;

/* Reads on from `watch`, which is the oldest of its kind, for as long as a lease may be due. */
static void
backup_read_kind(Look *look, RowScan *scan, Watch watch)
{
	const Taker	 *taker = look->taker;
	const Policy *policy = &taker->queue->policy;
	UsualTime	  usual = lookout_usual_time(taker->board, watch_project_key(&watch));
	int64		  kind = watch.kind;
	int			  kept = 0;

	for (int read = 1;; read++)
	{
		TimestampTz earliest = lookout_due(policy, &usual, watch_least_cost(&watch), watch.assigned_at);
		TimestampTz due =
			earliest > taker->now ? earliest : lookout_due(policy, &usual, watch.cost, watch.assigned_at);

		look->lesson.first_due = Min(look->lesson.first_due, due);
		if (lookout_due(policy, &usual, watch.cost * look->handicap, watch.assigned_at) <= taker->now &&
			!scan->doomed && !bar_is_kin(taker->node, watch.node_key, watch.account))
		{
			look->stragglers =
				lappend(look->stragglers, memcpy(palloc(sizeof(Watch)), &watch, sizeof(Watch)));
			kept++;
		}
		if (earliest > taker->now || read == READ_OF_KIND || kept == KEPT_OF_KIND ||
			!scan_next(scan, &watch) || watch.kind != kind)
			return;
	}
}

static int
backup_compare_ages(const ListCell *a, const ListCell *b)
{
	int64 first = ((const Watch *) lfirst(a))->assignment_id;
	int64 second = ((const Watch *) lfirst(b))->assignment_id;

	return (first > second) - (first < second);
}

static int64
backup_pages_read(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read;
}

static Look
backup_look(const Taker *taker, Slowness slowness)
{
	Look  look = {taker, straggler_handicap(slowness), NIL, {.first_due = CLOCK_NEVER}};
	int64 pages_before = backup_pages_read();
	Watch first = {.kind = -1};
	bool  found;

	store_refresh();
	do
	{
		RowScan scan;

		watch_scan(&scan, taker->queue->queue_key, first.kind + 1);
		if ((found = scan_next(&scan, &first)))
			backup_read_kind(&look, &scan, first);
		scan_end(&scan);
		look.lesson.any_watched |= found;
	} while (found);

	look.lesson.rest = (backup_pages_read() - pages_before) / PAGES_PER_REST * REST;
	list_sort(look.stragglers, backup_compare_ages);
	look.stragglers = list_truncate(look.stragglers, TRIES);
	return look;
}

/* Of Watch, the oldest first.  Reads nothing unless the board expects one.  Says when it is worth looking again. */
static List *
backup_find_stragglers(const Taker *taker, const SeatRef *seat, TimestampTz *look_at)
{
	Slowness slowness;
	Look	 look;

	*look_at = lookout_next(seat, &taker->queue->policy, taker->node->reputation, taker->now, &slowness);
	if (*look_at > taker->now)
		return NIL;

	look = backup_look(taker, slowness);
	if (!taker->explaining && !IsolationUsesXactSnapshot())
		lookout_learn(taker->board, &taker->queue->policy, look.lesson, taker->now);
	*look_at = look.lesson.first_due <= taker->now
				   ? taker->now + LOOK_AGAIN
				   : Min(look.lesson.first_due, taker->now + LOOKOUT_TRUSTED_FOR);
	return look.stragglers;
}

/* Is the watched lease all that there is of the job, and may this node have it? */
static bool
backup_is_allowed(const Taker *taker, const Watch *watch, const Job *job)
{
	List *leases = lease_list_of_jobs(&job->job_id, 1);
	int32 node_key = taker->node->node_key;

	return list_length(leases) == 1 &&
		   ((const Lease *) linitial(leases))->assignment_id == watch->assignment_id &&
		   deferred_endings_of_job(job->job_id) == NIL &&
		   !conduct_includes(conduct_defeated(job->failed_by), node_key) &&
		   !conduct_includes(conduct_defeated(job->lost_by), node_key) &&
		   bar_of(taker, job, taker->now) == BAR_NONE;
}

/* Fills in the job.  Writes nothing. */
static bool
backup_offer(const Taker *taker, const Watch *watch, Offer *offer)
{
	const Project *project = project_find_by_key(watch_project_key(watch));

	return project != NULL && gate_check(taker, project).state == GATE_OPEN &&
		   job_find(watch->job_id, &offer->job) && backup_is_allowed(taker, watch, &offer->job);
}

/* Nobody is owed a backup, so the node's row is only tried. */
static bool
backup_lock_node(Grant *grant, const Queue *queue)
{
	NodeRow *node = grant->lending.node;

	if (!grant->node_locked && !node_lock(node, LockWaitSkip))
		return false;
	store_refresh();
	grant->node_locked = true;
	grant->now = GetCurrentTimestamp();
	return obstacle_before_asking(node, queue, grant->now) == OBSTACLE_NONE;
}

static void
backup_lend(Grant *grant, const IdleQueue *idle, Offer *offer)
{
	const NodeRow *node = grant->lending.node;
	const Queue	  *queue = idle->queue;
	TurnAsker	   asker = nodes_asker(node, grant->now);
	Visit		   visit = {idle->asking->seat, queue->queue_key, &queue->policy, node->account};

	watch_delete_of_job(offer->job.job_id);
	offer->job.raced = true;
	offer->job.copies++;
	offer->copy.ready_at = grant->now;

	visit_take_backup(&visit, &asker, offer->job.cost, grant->now);
	effects_note_backup(queue->queue_key, offer->job.project_key);
	lend_job(&grant->lending, queue, offer, (Grounds){&asker, &visit.turn, GRANT_BACKUP}, grant->now);
}

static void
backup_grant_from(Grant *grant, const IdleQueue *idle)
{
	const NodeRow *node = grant->lending.node;
	Taker		   taker = {node, idle->queue, idle->asking->seat.board, grant->now};
	List		  *stragglers = backup_find_stragglers(&taker, &idle->asking->seat, &idle->asking->backup_at);
	ListCell	  *cell;

	foreach(cell, stragglers)
	{
		const Watch *watch = lfirst(cell);
		Offer		*offer = palloc0(sizeof(Offer));

		/* The job is locked first, so that those who lose it have written nothing, and may go on waiting. */
		if (!backup_offer(&taker, watch, offer) || !job_lock(&offer->job, LockWaitSkip))
			continue;
		if (!backup_lock_node(grant, idle->queue))
			return;
		taker.now = grant->now;
		if (!bar_is_kin(node, watch->node_key, watch->account) &&
			backup_is_allowed(&taker, watch, &offer->job) && slots_take(offer->job.project_key, &offer->slot))
		{
			backup_lend(grant, idle, offer);
			return;
		}
	}
}

/* For a request that has been lent nothing.  It gets one backup at most. */
void
backup_grant(Grant *grant)
{
	for (int i = 0; i < list_length(grant->idle_queues) && grant->lending.leased == NIL; i++)
		backup_grant_from(grant, list_nth(grant->idle_queues, i));
}

/* The job of which the node would be lent a backup, or 0.  May bring *retry_at forward. */
int64
backup_explain(const Taker *taker, const SeatRef *seat, TimestampTz *retry_at)
{
	TimestampTz look_at;
	List	   *stragglers = backup_find_stragglers(taker, seat, &look_at);
	ListCell   *cell;
	Offer		offer;

	foreach(cell, stragglers)
	{
		if (backup_offer(taker, lfirst(cell), &offer))
			return offer.job.job_id;
	}
	if (stragglers == NIL)
		*retry_at = Min(*retry_at, look_at);
	return 0;
}
