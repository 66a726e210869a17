/*
 * offer.h
 *     A queue's ready jobs, as one node sees them.
 */
#ifndef FAIRSCHED_OFFER_H
#define FAIRSCHED_OFFER_H

#include "shared/bookmark.h"
#include "shared/roster.h"
#include "store/copy.h"
#include "store/job.h"
#include "store/node.h"

/* Why a node may not have a job. */
typedef enum Bar
{
	BAR_NONE,
	BAR_HOLDS_A_COPY, /* its account does */
	BAR_ANSWERED_IT,  /* likewise */
	BAR_FAILED_IT
} Bar;

typedef struct Candidate
{
	Copy copy;
	Job *job; /* once it has been found and vetted */
} Candidate;

/* Must stay in place while it is open. */
typedef struct Offer
{
	const NodeRow	  *node;
	const SeatRef	  *seat;
	const BacklogHint *hint;
	TimestampTz		   now;
	int				   wanted;

	ReadyScan ready;
	bool	  exhausted;
	int64	  seen;	 /* rows, even those that others are taking */
	Position  first; /* of them */

	Candidate *candidates;
	int		   capacity;
	int		   count;
	int		   next; /* those before this are taken or passed by */
	int		   taken;

	int64	   passed; /* that the node may not have */
	int		   passed_now;
	Position   passed_until;
	bool	   resumed; /* it has jumped to this bookmark */
	Bookmark   bookmark;
	Bar		   bar;		   /* to the first of them that is more than BAR_HOLDS_A_COPY, if any */
	const Job *barred_job; /* likewise */
} Offer;

extern void		  offer_open(Offer *offer);
extern Candidate *offer_next(Offer *offer);
extern int64	  offer_count(Offer *offer, int64 needed);
extern bool		  offer_take(Offer *offer);
extern void		  offer_close(Offer *offer, bool requested);

#endif
