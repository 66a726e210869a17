/*
 * juries.h
 *     The jury of each project in each queue.
 */
#ifndef FAIRSCHED_JURIES_H
#define FAIRSCHED_JURIES_H

#include "clock.h"
#include "policy/jury.h"
#include "shared/ids.h"

/* A project in a queue. */
typedef struct Venue
{
	const char *queue;
	int32		project_key;
} Venue;

/* What an account has done with a job. */
typedef struct Deed
{
	TestimonyKind kind;
	const char	 *account;
	int64		  job_id;
	TimestampTz	  leased_at;
	TimestampTz	  now;
} Deed;

extern Finding juries_hear(Venue venue, Deed deed);
extern Finding juries_find(Venue venue, const char *account, TimestampTz now);
extern bool	   juries_suspect(Venue venue);
extern void	   juries_resume(Venue venue, TimestampTz now);
extern int32   juries_trials_allowed(BoardId board_id, const Policy *policy, TimestampTz now);

/* For memory.c. */
extern Size juries_size(void);
extern void juries_initialise(void);

#endif
