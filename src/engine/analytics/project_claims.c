/*
 * project_claims.c
 *     What each project got and wanted at a queue, slice by slice.
 *
 * The period's grants are cut into slices of equal numbers, each long enough for
 * every project to have had several turns.  Only the end of the log shows where
 * to cut, so the waits are held in memory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "bounds.h"
#include "engine/analytics/excerpt.h"
#include "engine/analytics/name_map.h"
#include "engine/analytics/project_claims.h"
#include "store/history.h"

#define MAX_SLICES		 200
#define MIN_SLICE_GRANTS 100
#define TURNS_IN_A_SLICE 10

typedef struct Span
{
	TimestampTz since;
	TimestampTz until;
} Span;

/* One project in one slice. */
typedef struct Flow
{
	double	 used;
	int64	 waiting; /* the change in its jobs that wait; in the end, their number */
	Duration wanting;
} Flow;

typedef struct Claimant
{
	const text *project;
	int64		leases;
	double		seconds;
	List	   *bars;		  /* the spans in which it could be lent nothing, in order and apart */
	TimestampTz waiting_from; /* of the waits that have been gone through */
	Flow	   *flows;
} Claimant;

typedef struct Wait
{
	Claimant   *claimant;
	TimestampTz ready_at;
	TimestampTz assigned_at;
	double		seconds;
} Wait;

#define ST_SORT			 project_claims_sort
#define ST_ELEMENT_TYPE	 Wait
#define ST_COMPARE(a, b) (((a)->assigned_at > (b)->assigned_at) - ((a)->assigned_at < (b)->assigned_at))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

struct ProjectClaims
{
	HistoryReader reader;
	MemoryContext context;
	TimestampTz	  until;
	NameMap		 *by_name;
	List		 *claimants;
	Wait		 *waits;
	int64		  nwaits;
	int64		  room;
	int64		  grants; /* the waits that ended within the period */
	TimestampTz	  edges[MAX_SLICES + 1];
	int			  nslices;
	double		  usual_seconds; /* of a job, for a project that was lent none */
	int64		  next;
};

static void
project_claims_add_wait(HistoryReader *reader, const HistoryWait *wait)
{
	ProjectClaims *claims = (ProjectClaims *) reader;
	Claimant	  *claimant = name_map_find(claims->by_name, wait->project);
	double		   seconds = 0;

	if (claimant == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(claims->context);
		const text	 *kept;

		claimant = name_map_add(claims->by_name, wait->project, &kept);
		*claimant = (Claimant){.project = kept, .waiting_from = DT_NOEND};
		claims->claimants = lappend(claims->claimants, claimant);
		MemoryContextSwitchTo(caller);
	}
	if (!TIMESTAMP_IS_NOEND(wait->assigned_at))
	{
		seconds = clock_seconds(Max(wait->ended_at - wait->assigned_at, 0));
		claimant->leases++;
		claimant->seconds += seconds;
	}

	if (claims->nwaits == LIMIT_WAITS)
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("the dues of projects cannot be worked out over more than %d jobs", LIMIT_WAITS),
				 errhint("Ask about a shorter period.")));
	if (claims->nwaits == claims->room)
	{
		claims->room *= 2;
		claims->waits = repalloc_huge(claims->waits, claims->room * sizeof(Wait));
	}
	claims->waits[claims->nwaits++] = (Wait){claimant, wait->ready_at, wait->assigned_at, seconds};
	claims->grants += wait->assigned_at < claims->until;
}

static void
project_claims_add_excerpt(ProjectClaims *claims, const ExcerptQueue *queue, TimestampTz since)
{
	for (Size i = 0; i < queue->nleases; i++)
	{
		const ExcerptLease *lease = &queue->leases[i];
		HistoryWait wait = {list_nth(queue->projects, lease->project), lease->ready_at, lease->assigned_at,
							lease->ended_at};

		CHECK_FOR_INTERRUPTS();
		if (lease->assigned_at >= since && Max(lease->assigned_at, lease->ready_at) < claims->until)
			project_claims_add_wait(&claims->reader, &wait);
	}
}

static void
project_claims_add_bar(HistoryReader *reader, const text *project, TimestampTz since, TimestampTz until)
{
	ProjectClaims *claims = (ProjectClaims *) reader;
	Claimant	  *claimant = name_map_find(claims->by_name, project);
	MemoryContext  caller;
	Span		  *bar;

	if (claimant == NULL)
		return;
	caller = MemoryContextSwitchTo(claims->context);
	bar = palloc(sizeof(Span));
	*bar = (Span){since, until};
	claimant->bars = lappend(claimant->bars, bar);
	MemoryContextSwitchTo(caller);
}

static void
project_claims_read(ProjectClaims *claims, TimestampTz since, const text *queue)
{
	bool  kept = excerpt_has_log(excerpt_kept(), since, claims->until, queue);
	List *queues = kept ? excerpt_queues(excerpt_kept(), queue) : NIL;

	if (queues != NIL)
		project_claims_add_excerpt(claims, linitial(queues), since);
	history_read_projects(&claims->reader, since, claims->until, queue, kept ? claims->until : since);
}

/* Grants of one instant stay in one slice. */
static void
project_claims_cut(ProjectClaims *claims)
{
	int64 each = Max(TURNS_IN_A_SLICE * (int64) list_length(claims->claimants), MIN_SLICE_GRANTS);
	int	  wanted = (int) Max(Min(claims->grants / each, MAX_SLICES), 1);
	int	  last = 0;

	claims->edges[claims->nslices++] = claims->waits[0].assigned_at;
	for (int64 i = 1; i < claims->grants; i++)
	{
		int run = Min((int) ((double) i / (double) (claims->grants - 1) * wanted), wanted - 1);

		if (run == last || claims->waits[i].assigned_at == claims->waits[i - 1].assigned_at)
			continue;
		claims->edges[claims->nslices++] = claims->waits[i].assigned_at;
		last = run;
	}
	claims->edges[claims->nslices] = claims->waits[claims->grants - 1].assigned_at + 1;
}

/*
 * The first slice stands for all earlier times too, and the one after the last
 * for all later ones.  The instant is likely to be in the slice "near".
 */
static int
project_claims_slice_at(const ProjectClaims *claims, TimestampTz at, int near)
{
	int first = 0;
	int last = claims->nslices;

	if (near < last && at >= claims->edges[near] && at < claims->edges[near + 1])
		return near;
	while (first < last)
	{
		int middle = (first + last + 1) / 2;

		if (at >= claims->edges[middle])
			first = middle;
		else
			last = middle - 1;
	}
	return first;
}

static void
project_claims_add_span(const ProjectClaims *claims, Claimant *claimant, Span span, int sign, int near)
{
	for (int slice = project_claims_slice_at(claims, span.since, near);
		 slice < claims->nslices && claims->edges[slice] < span.until; slice++)
		claimant->flows[slice].wanting +=
			sign * (Min(span.until, claims->edges[slice + 1]) - Max(span.since, claims->edges[slice]));
}

/* The span must end no later than the one before it began. */
static void
project_claims_add_wanting(const ProjectClaims *claims, Claimant *claimant, Span span, int near)
{
	project_claims_add_span(claims, claimant, span, 1, near);
	while (claimant->bars != NIL)
	{
		const Span *bar = llast(claimant->bars);
		Span		both = {Max(span.since, bar->since), Min(span.until, bar->until)};

		if (both.since < both.until)
			project_claims_add_span(claims, claimant, both, -1, near);
		if (bar->since < span.since)
			break;
		claimant->bars = list_delete_last(claimant->bars);
	}
}

/* From the last grant to the first, so that what a wait adds to a project's time in want is one span. */
static void
project_claims_find_flows(ProjectClaims *claims)
{
	int slice = claims->nslices;

	for (int64 i = claims->nwaits - 1; i >= 0; i--)
	{
		const Wait *wait = &claims->waits[i];
		Claimant   *claimant = wait->claimant;
		Span		added = {wait->ready_at, Min(wait->assigned_at, claimant->waiting_from)};

		CHECK_FOR_INTERRUPTS();
		if (claimant->flows == NULL)
			claimant->flows = palloc0((claims->nslices + 1) * sizeof(Flow));
		slice = project_claims_slice_at(claims, wait->assigned_at, slice);
		claimant->flows[slice].used += wait->seconds;
		claimant->flows[slice].waiting--;
		claimant->flows[project_claims_slice_at(claims, wait->ready_at, slice)].waiting++;
		if (added.since < added.until)
		{
			project_claims_add_wanting(claims, claimant, added, slice);
			claimant->waiting_from = added.since;
		}
	}
}

static void
project_claims_add_up(ProjectClaims *claims)
{
	int		  timed = 0;
	ListCell *cell;

	foreach(cell, claims->claimants)
	{
		Claimant *claimant = lfirst(cell);

		for (int slice = 1; slice < claims->nslices; slice++)
			claimant->flows[slice].waiting += claimant->flows[slice - 1].waiting;
		if (claimant->leases > 0)
		{
			claims->usual_seconds += claimant->seconds / (double) claimant->leases;
			timed++;
		}
	}
	claims->usual_seconds /= timed;
}

ProjectClaims *
project_claims_compile(TimestampTz since, TimestampTz until, const text *queue)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fairsched project claims", ALLOCSET_DEFAULT_SIZES);
	MemoryContext  caller = MemoryContextSwitchTo(context);
	ProjectClaims *claims = palloc(sizeof(ProjectClaims));

	*claims = (ProjectClaims){.reader = {.wait = project_claims_add_wait, .bar = project_claims_add_bar},
							  .context = context,
							  .until = until,
							  .by_name = name_map_create(sizeof(Claimant)),
							  .waits = palloc(sizeof(Wait)),
							  .room = 1};
	project_claims_read(claims, since, queue);
	if (claims->grants > 0)
	{
		project_claims_sort(claims->waits, claims->nwaits);
		project_claims_cut(claims);
		project_claims_find_flows(claims);
		project_claims_add_up(claims);
	}
	MemoryContextSwitchTo(caller);
	return claims;
}

/* Returns false after the last claim.  Its text lasts as long as the claims. */
bool
project_claims_next(ProjectClaims *claims, ProjectClaim *claim)
{
	const Claimant *claimant;
	const Flow	   *flow;
	int				slice;
	double			job_seconds;

	if (claims->next == (int64) claims->nslices * list_length(claims->claimants))
		return false;
	claimant = list_nth(claims->claimants, (int) (claims->next / claims->nslices));
	slice = (int) (claims->next++ % claims->nslices);
	flow = &claimant->flows[slice];
	job_seconds =
		claimant->leases > 0 ? claimant->seconds / (double) claimant->leases : claims->usual_seconds;

	*claim = (ProjectClaim){.project = claimant->project,
							.slice = slice + 1,
							.since = claims->edges[slice],
							.until = claims->edges[slice + 1],
							.used = flow->used,
							.backlog = job_seconds * (double) flow->waiting};
	claim->part = (double) flow->wanting / (double) (claim->until - claim->since);
	return true;
}

void
project_claims_free(ProjectClaims *claims)
{
	MemoryContextDelete(claims->context);
}
