/*
 * visit.h
 *     One node's request at one queue, as the board sees it.
 */
#ifndef FAIRSCHED_VISIT_H
#define FAIRSCHED_VISIT_H

#include "policy/turn.h"
#include "shared/account_seat.h"
#include "shared/backlog.h"

/* How a visit ends. */
typedef enum VisitEnd
{
	VISIT_SERVED,
	VISIT_NO_JOBS,	/* the node stays in the line */
	VISIT_WITHHELD, /* likewise */
	VISIT_BARRED	/* it leaves the line */
} VisitEnd;

/* The caller fills in the first group, and zeroes the rest. */
typedef struct Visit
{
	SeatRef		  seat;
	int32		  queue_key;
	const Policy *policy;
	const char	 *account;
	bool		  dry_run; /* it changes nothing, and finds out what would happen */

	/* As of the last hold of the lock. */
	BacklogCursor jobs;
	uint32		  changes; /* for waiter_rank() */
	Turn		  turn;
	bool		  tracked;	  /* false without a seat: nothing is then owed to others */
	bool		  over_share; /* the node is then not in the line */
	bool		  idle;		  /* the hints showed no job, so the node is in the line and the visit is over */
	bool		  stale;	  /* it must join again before another decision */
	bool		  overtaken;  /* the line moved between the reading of the turn and the visit's end */

	TimestampTz withheld_since; /* for VISIT_WITHHELD: when that job became ready */
	TurnVerdict withheld_as;

	/* Private. */
	AccountKey account_key;
	uint32	   turn_as_of; /* the board's changes when the turn was read */

	double	  granted_cost; /* of a grant that the board has yet to hear of, or 0 */
	TurnAsker granted_to;
} Visit;

extern void visit_begin(Visit *visit, const TurnAsker *asker, int32 jobs, TimestampTz now);
extern void visit_join_again(Visit *visit, const TurnAsker *asker, TimestampTz ready_since, TimestampTz now);
extern void visit_note_grant(Visit *visit, const TurnAsker *asker, double cost);
extern void visit_end(Visit *visit, VisitEnd end, const TurnAsker *asker, TimestampTz now);
extern void visit_take_backup(Visit *visit, const TurnAsker *asker, double cost, TimestampTz now);
extern void visit_turn_away(Visit *visit, const TurnAsker *busy, TimestampTz now);
extern void visit_abort(void);

#endif
