/*
 * backlog.c
 *     Hints that spare a request from searching a queue's rows, and say whose jobs are next.
 *
 * The front of a queue's index is all dead entries, and under an old snapshot
 * they cannot even be marked so.  For each project the board remembers the spans
 * that hold the live ones, so a request to an empty queue reads nothing at all.
 *
 * The spans must never leave out a job that someone can lease.  So:
 *
 * - A transaction that adds jobs widens them, and moves the version, after its
 *   commit is visible and before the commit returns.  effects.c does that.
 * - A reader takes the hint first and its snapshot second, and drops what lies
 *   before the first row that it sees, if the version has not moved.  It may not
 *   if its snapshot is older than the hint, or hides rows that its own transaction
 *   has deleted; it then keeps hints of its own until the transaction ends.
 * - Rows can come by other roads: COMMIT PREPARED, a restore, a subscription.
 *   Once a second, one request surveys the index without the hints.
 *
 * The first scheduled job is kept in the same way.
 */
#include "postgres.h"

#include "access/xact.h"

#include "shared/backlog.h"
#include "shared/board.h"
#include "shared/effects.h"
#include "shared/layout.h"
#include "shared/project_seat.h"

/* Commits that race with a count put it out by a few. */
#define COUNT_SLACK 64

/* Under an old snapshot, a survey reads every dead row.  It gets one part in this many of the time. */
#define SURVEY_PART 100

/* How long a project that may lend nothing is left alone, unless there is news of it. */
#define ASIDE_SECONDS 1.0

/* Projects brought back from there in one hold of the lock. */
#define BRING_BACK_BATCH 64

static Duration
backlog_survey_gap(const Backlog *backlog)
{
	return Max(backlog->survey_every, BACKLOG_SURVEY_EVERY);
}

/* Fits a hint from the board to this transaction. */
static void
backlog_adapt(BacklogHint *hint, const Board *board, const BacklogCursor *cursor, TimestampTz now)
{
	Effects *effects = effects_find(cursor->queue_key, hint->project_key);

	hint->teaches =
		!cursor->dry_run && !IsolationUsesXactSnapshot() && (effects == NULL || !effects->removed);
	hint->trusted_until = now + backlog_survey_gap(&board->backlog);
	if (effects != NULL)
	{
		effects->added_lately.count = 0;
		hint->count += effects->count_change;
		if (effects->removed && effects->own_version == hint->version && now < effects->own_until)
		{
			hint->spans = effects->own;
			hint->trusted_until = effects->own_until;
		}
		else
			spans_add_all(&hint->spans, &effects->added);
	}

	/* Only what a serializable transaction really reads is guarded by its predicate locks. */
	if (IsolationIsSerializable())
		hint->spans = SPANS_ALL;
}

static void
backlog_hint_scheduled(const Board *board, BacklogCursor *cursor, TimestampTz now)
{
	cursor->scheduled = (BacklogHint){EFFECTS_SCHEDULED, SPANS_ALL};
	if (board == NULL)
		return;
	spans_drop_before(&cursor->scheduled.spans, board->backlog.first_due);
	cursor->scheduled.version = board->backlog.due_version;
	backlog_adapt(&cursor->scheduled, board, cursor, now);
}

static bool
backlog_has_passed(const BacklogCursor *cursor, int32 project_key)
{
	for (int i = 0; i < cursor->count_passed; i++)
	{
		if (cursor->passed[i] == project_key)
			return true;
	}
	return false;
}

/* Goes down the line of projects from this one, to the first that may have a job for this transaction. */
static void
backlog_choose_from(Board *board, BacklogCursor *cursor, LineId id, TimestampTz now)
{
	cursor->found = false;
	while (!cursor->found && id != LINE_NONE)
	{
		ProjectSeat *seat = &shared.project_seats[id];
		SplitContext context = project_seat_context(board, id);
		int64		 drift = (int64) pg_atomic_read_u64(&seat->drift);

		cursor->project = (BacklogHint){seat->project_key,
										seat->ready,
										seat->counted + drift,
										seat->counted_all,
										(int64) split_ready_elsewhere(&context),
										.version = seat->version,
										.openings = seat->openings,
										.drift = drift};
		backlog_adapt(&cursor->project, board, cursor, now);
		cursor->found = cursor->project.spans.count > 0 && !backlog_has_passed(cursor, seat->project_key);
		id = line_next(shared.project_places, id);
		if (!cursor->found && seat->ready.count == 0)
			split_withdraw(&context);
	}
}

/* Others cannot know yet that this transaction has added jobs, or freed a place among a project's running ones. */
static void
backlog_offer_own(Board *board, const BacklogCursor *cursor)
{
	ListCell *cell;

	foreach(cell, effects_all())
	{
		const Effects *effects = lfirst(cell);
		LineId		   id;

		if (effects->key.queue_key != cursor->queue_key || effects->key.project_key == EFFECTS_SCHEDULED ||
			(effects->added.count == 0 && !effects->ended_any) ||
			(id = project_seat_open(board, effects->key.project_key)) == LINE_NONE)
			continue;
		if (effects->ended_any)
			project_seat_reopen(board, id);
		if (effects->added.count > 0)
			project_seat_offer(board, id);
	}
}

static void
backlog_choose_first(Board *board, BacklogCursor *cursor, TimestampTz now)
{
	Backlog		*backlog = &board->backlog;
	SplitContext context = project_seat_context(board, LINE_NONE);

	for (int i = 0; i < BRING_BACK_BATCH; i++)
	{
		LineId id = split_first_to_bring_back(&context, clock_seconds(now), ASIDE_SECONDS);

		if (id == LINE_NONE)
			break;
		project_seat_reopen(board, id);
	}
	backlog_offer_own(board, cursor);

	cursor->incomplete = backlog->unseated || !backlog->surveyed || IsolationIsSerializable();
	cursor->some_aside = backlog->split.aside.length > 0;
	cursor->tracks_use = backlog->tracks_use;

	/* Others reorder the line between this request's steps, so it could go round for ever. */
	cursor->steps_left = 2 * backlog->split.offering.length;
	cursor->count_passed = 0;
	backlog_choose_from(board, cursor, split_first(&context), now);
}

/* Call this, and whatever else chooses a project, before taking the snapshot that the rows will be read with. */
void
backlog_begin(Board *board, BacklogCursor *cursor, TimestampTz now)
{
	Backlog *backlog;

	backlog_hint_scheduled(board, cursor, now);
	cursor->incomplete = true;
	if (board == NULL)
		return;

	backlog = &board->backlog;
	cursor->survey_all = !backlog->surveyed;
	cursor->survey_from = backlog->surveyed ? backlog->survey_from : 0;
	cursor->survey_due = !IsolationIsSerializable() &&
						 (!backlog->surveyed || now - backlog->surveyed_at >= backlog_survey_gap(backlog) ||
						  backlog->surveyed_at - now >= BACKLOG_SURVEY_EVERY);
	if (cursor->survey_due)
		backlog->surveyed_at = now;
	backlog_choose_first(board, cursor, now);
}

/* What a transaction that has removed rows may not tell others, it can still use itself. */
static void
backlog_learn_own(int32 queue_key, const BacklogHint *hint, const BacklogLesson *lesson)
{
	Effects *effects = effects_find(queue_key, hint->project_key);

	if (effects == NULL || !lesson->read)
		return;
	effects->own = hint->spans;
	spans_drop_before(&effects->own, lesson->first);
	spans_add_all(&effects->own, &effects->added_lately);
	effects->own_version = hint->version;
	effects->own_until = hint->trusted_until;
}

static void
backlog_learn_scheduled(Backlog *backlog, BacklogCursor *cursor)
{
	backlog_learn_own(cursor->queue_key, &cursor->scheduled, &cursor->scheduled_lesson);
	if (cursor->scheduled_lesson.read && cursor->scheduled.teaches &&
		backlog->due_version == cursor->scheduled.version)
		backlog->first_due = position_later(backlog->first_due, cursor->scheduled_lesson.first);
	cursor->scheduled_lesson.read = false;
}

static void
backlog_learn_ready(ProjectSeat *seat, const BacklogCursor *cursor)
{
	const BacklogHint	*hint = &cursor->project;
	const BacklogLesson *lesson = &cursor->lesson;
	const Effects		*effects = effects_find(cursor->queue_key, hint->project_key);

	backlog_learn_own(cursor->queue_key, hint, lesson);
	if (!lesson->read || !hint->teaches || seat->version != hint->version)
		return;

	spans_drop_before(&seat->ready, lesson->first);
	if ((effects == NULL || effects->added.count == 0) &&
		(lesson->counted_all || lesson->count > hint->count + (hint->counted_all ? COUNT_SLACK : 0)))
	{
		seat->counted = lesson->count - hint->drift;
		seat->counted_all = lesson->counted_all;
	}
}

/* An old snapshot may show a project as closed that is not, and news of it may have come since it was chosen. */
static void
backlog_set_aside(Board *board, const BacklogCursor *cursor, LineId id, TimestampTz now)
{
	SplitContext context = project_seat_context(board, id);

	if (cursor->dry_run || IsolationUsesXactSnapshot())
		return;
	if (cursor->tracks_use && shared.project_seats[id].openings == cursor->project.openings)
	{
		split_set_aside(&context, clock_seconds(now) + ASIDE_SECONDS);
		return;
	}

	/* From now on the board hears when leases end.  That wakes nobody until a waiter has looked again. */
	board->backlog.tracks_use = true;
	board_stir(board);
}

/* Tells the board what the request has seen and done since the last hold of the lock. */
void
backlog_report(Board *board, BacklogCursor *cursor, TimestampTz now)
{
	LineId id = cursor->found ? project_seat_find(board, cursor->project.project_key) : LINE_NONE;

	Assert(LWLockHeldByMeInMode(&board->lock, LW_EXCLUSIVE));
	backlog_learn_scheduled(&board->backlog, cursor);
	if (id != LINE_NONE)
	{
		ProjectSeat *seat = &shared.project_seats[id];
		SplitContext context = project_seat_context(board, id);

		backlog_learn_ready(seat, cursor);
		if (cursor->granted_at_share > 0 && board->backlog.tracks_use)
		{
			split_grant(&context, cursor->granted_at_share);
			effects_find(cursor->queue_key, seat->project_key)->granted++;
			seat->taking++;
			seat->used_at = now;
		}
		if (seat->ready.count == 0)
			split_withdraw(&context);
		else if (board->backlog.tracks_use)
			project_seat_offer(board, id);
		if (cursor->set_aside)
			backlog_set_aside(board, cursor, id, now);
	}
	cursor->lesson = (BacklogLesson){0};
	cursor->granted_at_share = 0;
	cursor->set_aside = cursor->found = false;
}

/* If the board has gone, the cursor goes on without it. */
static Board *
backlog_lock(BoardId board_id, BacklogCursor *cursor, TimestampTz now)
{
	Board *board = board_lock(board_id, LW_EXCLUSIVE);

	if (board == NULL)
	{
		*cursor = (BacklogCursor){cursor->queue_key, cursor->dry_run};
		backlog_begin(NULL, cursor, now);
	}
	return board;
}

/* Chooses the project of lowest standing. */
void
backlog_choose_again(BoardId board_id, BacklogCursor *cursor, TimestampTz now)
{
	Board *board = backlog_lock(board_id, cursor, now);

	if (board == NULL)
		return;
	backlog_report(board, cursor, now);
	backlog_choose_first(board, cursor, now);
	board_unlock(board);
}

static bool
backlog_is_offering(LineId id)
{
	return id != LINE_NONE && line_is_linked(&shared.project_places[id]) && !shared.project_members[id].aside;
}

/*
 * Chooses another project, since the present one has no job for this node.  Grants
 * and answers may have moved any other in front of it meanwhile, so the search begins
 * at the front again, for as long as the cursor can remember what it has passed.
 */
void
backlog_pass_over(BoardId board_id, BacklogCursor *cursor, TimestampTz now)
{
	Board		*board = backlog_lock(board_id, cursor, now);
	SplitContext context;
	LineId		 id;
	LineId		 next = LINE_NONE;
	bool		 from_front;

	if (board == NULL)
		return;

	id = project_seat_find(board, cursor->project.project_key);
	context = project_seat_context(board, id);
	from_front = cursor->count_passed < BACKLOG_PASSED || !backlog_is_offering(id);
	if (!from_front)
		next = line_next(shared.project_places, id);
	backlog_report(board, cursor, now);
	if (cursor->count_passed < BACKLOG_PASSED && backlog_is_offering(id))
		cursor->passed[cursor->count_passed++] = cursor->project.project_key;

	if (cursor->steps_left > 0)
	{
		cursor->steps_left--;
		backlog_choose_from(board, cursor, from_front ? split_first(&context) : next, now);
	}
	board_unlock(board);
}

static bool
backlog_covers_all_from(const Spans *spans, Position first)
{
	const Span *last = &spans->at[spans->count - 1];

	return !position_precedes(first, last->from) && !position_precedes(last->to, POSITION_END);
}

/*
 * A row that was found where the hints had none may be the first of many.  And one that
 * stays in front, perhaps since nobody may have it, keeps surveys from seeing any behind it.
 */
static void
backlog_learn_sighting(Board *board, const Sighting *sighting, bool trust_nothing)
{
	LineId		 id = project_seat_open(board, sighting->project_key);
	ProjectSeat *seat = &shared.project_seats[id];
	bool		 stays;

	if (id == LINE_NONE)
		return;
	stays = seat->sighted_job == sighting->first.job_id;
	seat->sighted_job = sighting->first.job_id;

	if (trust_nothing || !spans_contain(&seat->ready, sighting->first))
		project_seat_lose_count(id);
	else if (!stays || backlog_covers_all_from(&seat->ready, sighting->first))
		return;
	spans_add(&seat->ready, (Span){sighting->first, POSITION_END});
	project_seat_widened(board, id);
}

/* Widens the hints to take in what a survey found, and begins the cursor again. */
void
backlog_learn_survey(BoardId board_id, BacklogCursor *cursor, const Survey *survey, TimestampTz now)
{
	Board	*board = backlog_lock(board_id, cursor, now);
	Backlog *backlog;

	if (board == NULL)
		return;
	if (cursor->survey_all)
		effects_note_survey();

	backlog = &board->backlog;
	for (int i = 0; i < survey->count; i++)
		backlog_learn_sighting(board, &survey->sightings[i], cursor->survey_all);
	if (position_precedes(survey->first_due, backlog->first_due))
	{
		backlog->first_due = survey->first_due;
		backlog->due_version++;
	}

	backlog->survey_every = cursor->survey_all ? 0 : survey->took * SURVEY_PART;
	backlog->survey_from = survey->reached_the_end ? 0 : survey->sightings[survey->count - 1].project_key + 1;
	if (survey->reached_the_end)
	{
		backlog->surveyed |= cursor->survey_all;
		backlog->unseated = backlog->unseated_again;
		backlog->unseated_again = false;
	}

	backlog_hint_scheduled(board, cursor, now);
	backlog_choose_first(board, cursor, now);
	board_unlock(board);
}

/* Will the board name this project when it is its turn? */
bool
backlog_knows(BoardId board_id, int32 project_key)
{
	Board *board = board_lock(board_id, LW_SHARED);
	LineId id;
	bool   known;

	if (board == NULL)
		return false;
	id = project_seat_find(board, project_key);
	known = id != LINE_NONE && line_is_linked(&shared.project_places[id]);
	board_unlock(board);
	return known;
}

/* For the sweeper, which needs only the hint about scheduled jobs. */
void
backlog_begin_promoting(BoardId board_id, BacklogCursor *cursor, TimestampTz now)
{
	Board *board = board_lock(board_id, LW_SHARED);

	backlog_hint_scheduled(board, cursor, now);
	if (board != NULL)
		board_unlock(board);
}

void
backlog_end_promoting(BoardId board_id, BacklogCursor *cursor, TimestampTz now)
{
	Board *board = cursor->scheduled_lesson.read ? board_lock(board_id, LW_EXCLUSIVE) : NULL;

	if (board == NULL)
		return;
	backlog_report(board, cursor, now);
	board_unlock(board);
}
