/*
 * presence.h
 *     Which nodes are at a queue, and how long they are left wanting.
 */
#ifndef FAIRSCHED_PRESENCE_H
#define FAIRSCHED_PRESENCE_H

#include "policy/policy.h"

#define PRESENCE_RECENT 8

/* A queue's view of its nodes.  All zeros is a new queue. */
typedef struct PresenceQueue
{
	uint32_t granted;				  /* jobs granted; wraps */
	int32_t	 unmet;					  /* nodes whose last request was not met */
	double	 refused_until;			  /* after this, all of those have lapsed */
	double	 window_start;			  /* nodes are counted once in each window */
	int32_t	 heard;					  /* in this window */
	int32_t	 heard_before;			  /* in the one before */
	int32_t	 recent[PRESENCE_RECENT]; /* keys of the last few nodes heard */
	double	 recent_at[PRESENCE_RECENT];
} PresenceQueue;

/* One node at one queue, since presence_restart().  All zeros is an unseen node. */
typedef struct Presence
{
	double	 first_at;		/* 0 if it has not been heard since */
	double	 last_at;		/* when it was last heard, ever */
	float	 present;		/* seconds */
	float	 wanting;		/* seconds spent refused while others were served */
	float	 wanting_from;	/* seconds after first_at */
	float	 wanting_until; /* likewise */
	float	 missed;		/* jobs that it asked for and that went to others */
	float	 contested;		/* jobs that it got while another stood refused */
	uint32_t granted_seen;	/* the queue's count at last_at */
	int32_t	 unmet;			/* jobs that its last request did not get */
} Presence;

extern void	   presence_hear(const Policy *policy, PresenceQueue *queue, Presence *presence, int32_t node_key,
							 double lapse_after, double now);
extern void	   presence_want(PresenceQueue *queue, Presence *presence, int32_t jobs);
extern void	   presence_refuse(PresenceQueue *queue, double until);
extern void	   presence_grant(PresenceQueue *queue, Presence *presence, double now);
extern void	   presence_restart(Presence *presence);
extern int32_t presence_online(const Policy *policy, const PresenceQueue *queue, double now);
extern bool	   presence_of_others(const PresenceQueue *queue, const int32_t *keys, int count, double since);

#endif
