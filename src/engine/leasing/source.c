/*
 * source.c
 *     Which job: a queue's ready jobs, project by project, as one node may have them.
 *
 * The source knows nothing of the nodes' turns.  The board names the project of
 * lowest standing, its gate says whether it may lend, and a reader goes through its
 * jobs.  A project with nothing for this node is passed over for the next.
 *
 * When shared memory has no room for a queue or a project, projects are found in
 * the index instead, and simply take turns.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"

#include "engine/leasing/caution.h"
#include "engine/leasing/promotion.h"
#include "engine/leasing/slots.h"
#include "engine/leasing/source.h"
#include "shared/rota.h"
#include "store/slot.h"
#include "store/store.h"

/* Scheduled jobs that one request makes ready.  The sweeper does the rest. */
#define PROMOTE_BATCH 256

/* Projects that one survey looks for, once the board has seen them all. */
#define SURVEY_PROJECTS 64

/* Projects that explain_lease looks at, to say why they have been set aside. */
#define EXPLAIN_PROJECTS 16

/* Readers that one request keeps open, so that a batch from several projects descends the index once for each. */
#define WAITING_READERS 16

/* Finds the first ready row of some projects, and the first scheduled row, without the hints. */
static void
source_survey(JobSource *source)
{
	BacklogCursor *cursor = source->cursor;
	TimestampTz	   began_at = GetCurrentTimestamp();
	int			   room = SURVEY_PROJECTS;
	Survey		   survey = {palloc(room * sizeof(Sighting)), .first_due = POSITION_END};
	ScheduledScan  scheduled;
	Copy		   copy = {.project_key = cursor->survey_from - 1};

	store_see_latest();
	while (cursor->survey_all || survey.count < SURVEY_PROJECTS)
	{
		survey.reached_the_end = !copy_first_ready(cursor->queue_key, copy.project_key + 1, &copy);
		if (survey.reached_the_end)
			break;
		if (survey.count == room)
			survey.sightings = repalloc(survey.sightings, (room *= 2) * sizeof(Sighting));
		survey.sightings[survey.count++] = (Sighting){copy.project_key, copy_position(&copy)};
	}

	copy_scan_scheduled(&scheduled, cursor->queue_key, POSITION_BEGINNING);
	if (scan_next(&scheduled.scan, &copy))
		survey.first_due = copy_due(&copy);
	scan_end(&scheduled.scan);
	store_refresh();

	survey.took = GetCurrentTimestamp() - began_at;
	backlog_learn_survey(source->taker.board, cursor, &survey, source->taker.now);

	/* Only the board gains from a count, and it learns nothing from an old snapshot. */
	source->check_count = !IsolationUsesXactSnapshot();
}

/* The cursor must have been begun just now.  wanted is the number of jobs that the node may take. */
void
source_open(JobSource *source, Taker taker, BacklogCursor *cursor, int wanted)
{
	Promotion promotion;

	memset(source, 0, sizeof(JobSource));
	source->taker = taker;
	source->cursor = cursor;
	source->wanted = wanted;
	if (cursor->survey_due)
		source_survey(source);

	promotion = promotion_run(cursor, Max(wanted, PROMOTE_BATCH), taker.now);
	source->next_due = promotion.next_due;
	if (taker.explaining)
		source->due = promotion.count;
	else if (promotion.count > 0)
		backlog_choose_again(taker.board, cursor, taker.now);

	source->stage = cursor->incomplete && cursor->found ? SOURCE_ONE_UNSEATED : SOURCE_BY_STANDING;
}

static void
source_begin_turns(JobSource *source)
{
	source->first_turn = source->next_turn = rota_next(ROTA_PROJECTS, source->cursor->queue_key);
	source->wrapped = source->first_turn == 0;
}

/* Finds the next project by its key, going round once from the one whose turn it is. */
static bool
source_find_by_turns(JobSource *source)
{
	int32 queue_key = source->cursor->queue_key;
	Copy  copy;

	store_refresh();
	while (!copy_first_ready(queue_key, source->next_turn, &copy))
	{
		if (source->wrapped)
			return false;
		source->wrapped = true;
		source->next_turn = 0;
	}
	if (source->wrapped && source->first_turn > 0 && copy.project_key >= source->first_turn)
		return false;

	source->unseated = (BacklogHint){copy.project_key, SPANS_ALL};
	spans_drop_before(&source->unseated.spans, copy_position(&copy));
	source->next_turn = copy.project_key + 1;
	if (!source->taker.explaining)
		rota_pass(ROTA_PROJECTS, queue_key, copy.project_key);
	return true;
}

/* The hint for the next project to try, or NULL. */
static const BacklogHint *
source_choose(JobSource *source)
{
	const BacklogCursor *cursor = source->cursor;

	if (source->stage == SOURCE_ONE_UNSEATED)
	{
		source_begin_turns(source);
		if (source_find_by_turns(source) && !backlog_knows(source->taker.board, source->unseated.project_key))
			return &source->unseated;
		source->stage = SOURCE_BY_STANDING;
	}
	if (source->stage == SOURCE_BY_STANDING)
	{
		if (cursor->found)
			return &cursor->project;
		if (cursor->incomplete || (source->taker.explaining && cursor->some_aside))
		{
			source->stage = SOURCE_BY_TURNS;
			source->turns_left = cursor->incomplete ? PG_INT32_MAX : EXPLAIN_PROJECTS;
			source_begin_turns(source);
		}
	}
	if (source->stage == SOURCE_BY_TURNS && source->turns_left-- > 0 && source_find_by_turns(source))
		return &source->unseated;
	source->stage = SOURCE_EXHAUSTED;
	return NULL;
}

static void
source_discard(Reader *reader)
{
	reader_close(reader);
	pfree(reader);
}

static Reader *
source_resume_reader(JobSource *source, const BacklogHint *hint)
{
	ListCell *cell;

	foreach(cell, source->waiting)
	{
		Reader *reader = lfirst(cell);

		if (reader->project_key != hint->project_key)
			continue;
		source->waiting = list_delete_cell(source->waiting, cell);
		if (source->stage == SOURCE_BY_STANDING && reader_resume(reader, hint))
			return reader;
		source_discard(reader);
		break;
	}
	return NULL;
}

static bool
source_start_reading(JobSource *source)
{
	static const Project unknown = {.project = "", .share = 1};
	const BacklogHint	*hint = source_choose(source);

	if (hint == NULL)
		return false;

	/* A restore may have yet to bring the project's row. */
	if ((source->project = project_find_by_key(hint->project_key)) == NULL)
		source->project = &unknown;
	if ((source->reader = source_resume_reader(source, hint)) == NULL)
	{
		source->reader = palloc(sizeof(Reader));
		reader_open(source->reader, source->taker, hint,
					list_length(source->waiting) < WAITING_READERS ? source->wanted : 1);
	}
	if (source->check_count)
		reader_check_count(source->reader);
	source->check_count = source->admitted = false;
	return true;
}

static void
source_stop_reading(JobSource *source, bool may_go_on)
{
	Reader *reader = source->reader;

	source->reader = NULL;
	source->barred |= reader->passed > 0;
	if (bar_outranks(reader->bar, source->bar))
	{
		source->bar = reader->bar;
		source->barred_job = reader->barred_job;
	}
	if (source->stage == SOURCE_BY_STANDING)
		source->cursor->lesson = reader_lesson(reader);

	if (may_go_on && list_length(source->waiting) < WAITING_READERS)
		source->waiting = lappend(source->waiting, reader);
	else
		source_discard(reader);
}

/* The project has no job for this node.  With only one project, the board hears of that when the visit ends. */
static void
source_pass_over(JobSource *source, bool closed_to_all)
{
	BacklogCursor *cursor = source->cursor;

	source_stop_reading(source, false);
	if (source->stage == SOURCE_ONE_UNSEATED)
		source->stage = SOURCE_BY_STANDING;
	else if (source->stage == SOURCE_BY_STANDING)
	{
		cursor->set_aside = closed_to_all;
		if (cursor->tracks_use || cursor->incomplete)
			backlog_pass_over(source->taker.board, cursor, source->taker.now);
		else
			source->stage = SOURCE_EXHAUSTED;
	}
}

static GateState
source_ask_gate(JobSource *source)
{
	Gate gate = source->admitted ? (Gate){GATE_OPEN} : gate_check(&source->taker, source->project);

	source->admitted = gate.state == GATE_OPEN;
	source->barred |= gate.state == GATE_CLOSED_TO_NODE;
	if (source->gate.state == GATE_OPEN)
		source->gate = gate;
	return gate.state;
}

/* The next job that the node may have, or NULL.  It is the same until it is taken. */
Offer *
source_next(JobSource *source)
{
	/* The last grant has raised its project's standing. */
	if (source->cursor->granted_at_share > 0 && source->cursor->tracks_use)
	{
		source_stop_reading(source, true);
		backlog_choose_again(source->taker.board, source->cursor, source->taker.now);
	}

	while (source->reader != NULL || source_start_reading(source))
	{
		GateState gate = reader_has_any(source->reader) ? source_ask_gate(source) : GATE_OPEN;
		Offer	 *offer = gate == GATE_OPEN ? reader_next(source->reader) : NULL;

		if (offer != NULL)
			return offer;
		source_pass_over(source, gate == GATE_CLOSED);
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

/* The jobs that are ready for anyone, counted only as far as needed. */
int64
source_count(JobSource *source, int64 needed)
{
	int64 others = source->due;

	if (source->reader == NULL)
		return others;
	others += source->reader->hint->elsewhere;
	return others + reader_count(source->reader, Max(needed - others, 1));
}

/* Claims the job that source_next() returned, unless a rival is first. */
bool
source_take(JobSource *source, TimestampTz now)
{
	Offer *offer = source->reader->offer;

	source->admitted = false;
	if (!slots_take(offer->copy.project_key, &offer->slot))
	{
		source_pass_over(source, true);
		return false;
	}
	if (!reader_take(source->reader, now))
	{
		slot_give_back(offer->copy.project_key, offer->slot);
		return false;
	}
	if (source->stage == SOURCE_BY_STANDING)
		source->cursor->granted_at_share = source->cursor->tracks_use
											   ? caution_share(&source->taker, source->project)
											   : source->project->share;
	return true;
}

/* What it has learnt is then in the cursor, for the visit to pass on. */
void
source_close(JobSource *source)
{
	ListCell *cell;

	if (source->reader != NULL)
		source_stop_reading(source, false);
	foreach(cell, source->waiting)
		source_discard(lfirst(cell));
}
