/*
 * record.c
 *     A node's record: its health, and its troubles with single projects.
 *
 * The node's row says until when any of its troubles matters, and any exclusion.  So
 * the leases of a node that has none read no other table.
 */
#include "postgres.h"

#include "engine/settling/record.h"
#include "policy/reputation.h"
#include "settings.h"
#include "store/project.h"
#include "store/store.h"

HealthRecord
record_health(const NodeRow *node)
{
	return (HealthRecord){node->strikes, node->quarantines, clock_seconds(node->quarantined_until),
						  node->on_probation};
}

void
record_set_health(NodeRow *node, const HealthRecord *record)
{
	node->strikes = record->strikes;
	node->quarantines = record->quarantines;
	node->quarantined_until = clock_micros(record->quarantined_until);
	node->on_probation = record->on_probation;
}

/* An event that names a project, for the caller to add to and record. */
Event
record_event(const char *kind, const char *node_id, Venue venue)
{
	const Project *project = project_find_by_key(venue.project_key);
	Event		   event = {.kind = kind, .node_id = node_id, .queue = venue.queue};

	event_add_text(&event, "project", project != NULL ? project->project : NULL);
	return event;
}

TroubleRow
record_read(const NodeRow *node, Venue venue)
{
	Assert(node_is_locked(node));
	store_refresh();
	return troubles_read(node, venue.queue, venue.project_key);
}

static List *
record_list(const NodeRow *node)
{
	Assert(node_is_locked(node));
	store_refresh();
	return node->troubled_until == 0 ? NIL : troubles_of_node(node->node_key);
}

static void
record_cover(NodeRow *node, const Trouble *trouble)
{
	node->troubled_until = Max(node->troubled_until, clock_micros(trouble_lapses_at(trouble)));
	node->kept_until = Max(node->kept_until, clock_micros(trouble->kept_until));
}

/* Deletes the troubles that had lapsed by then, and sums up the others.  Returns their failures. */
static int32
record_tidy(NodeRow *node, TimestampTz now)
{
	List	 *rows = record_list(node);
	int64	  failures = 0;
	ListCell *cell;

	node->troubled_until = node->kept_until = 0;
	foreach(cell, rows)
	{
		const TroubleRow *row = lfirst(cell);

		if (clock_micros(trouble_lapses_at(&row->trouble)) <= now)
			troubles_delete(row);
		else
		{
			record_cover(node, &row->trouble);
			failures += row->trouble.exclusions == 0 ? row->trouble.failures : 0;
		}
	}
	return (int32) Min(failures, PG_INT32_MAX);
}

/* A node's old troubles go when it has a new one, so it never has many. */
void
record_save(NodeRow *node, const TroubleRow *row, TimestampTz now)
{
	if (!troubles_is_stored(row))
		record_tidy(node, now);
	troubles_save(row);
	record_cover(node, &row->trouble);
}

/* What the trouble has cost the node stays lost. */
void
record_close(NodeRow *node, const TroubleRow *row)
{
	troubles_delete(row);
	record_tidy(node, DT_NOBEGIN);
}

/* The fault was the project's. */
void
record_pardon(NodeRow *node, const TroubleRow *row, TimestampTz now)
{
	HealthRecord record = record_health(node);
	bool		 lifted;

	troubles_delete(row);
	lifted = trouble_pardon(settings_policy(), &row->trouble, &record, record_tidy(node, now));
	record_set_health(node, &record);
	node->reputation = Min(node->reputation + row->trouble.reputation_lost, REPUTATION_MAX);

	if (lifted || row->trouble.exclusions > 0)
	{
		Event event = record_event("pardon", node->node_id, (Venue){row->queue, row->project_key});

		event_record(&event);
	}
}

/* A node that leaves takes no trouble with it, so an exclusion that it is serving becomes a quarantine. */
void
record_generalise(NodeRow *node)
{
	if (node->kept_until <= GetCurrentTimestamp())
		return;
	node->quarantined_until = Max(node->quarantined_until, node->kept_until);
	node->on_probation = true;
}

/* Deletes all the node's troubles. */
void
record_forget(NodeRow *node)
{
	record_tidy(node, CLOCK_NEVER);
}

/* An admin has set the reputation, to which no pardon should add. */
void
record_forget_losses(NodeRow *node)
{
	List	 *rows = record_list(node);
	ListCell *cell;

	foreach(cell, rows)
	{
		TroubleRow *row = lfirst(cell);

		row->trouble.reputation_lost = 0;
		troubles_save(row);
	}
}
