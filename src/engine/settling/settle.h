/*
 * settle.h
 *     Ends leases, for whatever reason.
 */
#ifndef FAIRSCHED_SETTLE_H
#define FAIRSCHED_SETTLE_H

#include "engine/settling/verdicts.h"
#include "store/lease.h"

typedef enum SettleMode
{
	SETTLE_FOR_NODES,  /* the caller must own the nodes, and speaks for them */
	SETTLE_FOR_OTHERS, /* an admin */
	SETTLE_FOR_LEAF,   /* busy leases are left out, and a failure is no fault of the leaf's */
	SETTLE_IF_FREE	   /* the sweeper: busy nodes are left out */
} SettleMode;

typedef struct Ending
{
	Lease		 *lease;
	Outcome		  outcome;
	Datum		  result;
	const char	 *error;
	struct Party *party;	 /* NULL if its node is not locked; clear it to leave the lease alone */
	bool		  permanent; /* a failure, which the node blames on the job's input */
	Duration	  worked;	 /* as in Lease */
	bool		  done;
	bool		  in_race;		/* its result had to be kept as an answer; see race.c */
	bool		  needs_review; /* its project does */
} Ending;

/* Begins as all zeros. */
typedef struct Settlement
{
	List		 *endings;
	List		 *parties;
	SettleMode	  mode;
	List		 *log;
	List		 *deltas;
	List		 *results;
	Verdicts	  verdicts;
	int			  pauses_left;
	MemoryContext job_context; /* made on first use, and reset after each job */
} Settlement;

extern Ending *settle_add(Settlement *settlement, Lease *lease, Outcome outcome, Datum result,
						  const char *error);
extern void	   settle_lock(Settlement *settlement, SettleMode mode);
extern int	   settle_run(Settlement *settlement);

extern bool settle_take_back(Lease *lease, Outcome outcome, Verdicts *verdicts);

#endif
