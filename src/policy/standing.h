/*
 * standing.h
 *     Where a node belongs in a line.  For the turn rule's own use.
 */
#ifndef FAIRSCHED_STANDING_H
#define FAIRSCHED_STANDING_H

#include "policy/account.h"

/* What a standing is measured against. */
typedef struct StandingScale
{
	const Policy	*policy;
	const TurnQueue *queue;
	double			 now;
	double			 today; /* what one unit of load, added now, is stored as */
	double			 turn;	/* one turn, as stored */
} StandingScale;

/* The rest of the line, as one node finds it. */
typedef struct StandingPeers
{
	bool   in_line; /* is the node among them already? */
	double count;	/* without the node */
	double weight;	/* likewise */
} StandingPeers;

/* A node's place, as standing_take() finds it. */
typedef struct StandingPlace
{
	double key;
	Claim  claim;
} StandingPlace;

/* Would standing_advance() change nothing? */
static inline bool
standing_is_current(const TurnQueue *queue, const Policy *policy, double now)
{
	return now <= queue->clock && queue->strategy == policy->strategy &&
		   queue->half_life == policy->half_life;
}

extern void			 standing_forget_all(TurnQueue *queue, const Policy *policy, double now);
extern double		 standing_advance(TurnQueue *queue, const Policy *policy, double now);
extern void			 standing_catch_up(TurnMember *member, const TurnQueue *queue);
extern StandingScale standing_scale(const TurnQueue *queue, const Policy *policy, double now);
extern bool			 standing_owes(TurnAccount *account, const StandingScale *scale);

/* `account` is NULL for a node that has none. */
extern StandingPlace standing_take(TurnMember *member, TurnAccount *account, const StandingScale *scale,
								   const TurnAsker *asker, const StandingPeers *peers);
extern void			 standing_charge(TurnQueue *queue, TurnMember *member, TurnAccount *account,
									 const StandingScale *scale, const Claim *claim, double cost);

#endif
