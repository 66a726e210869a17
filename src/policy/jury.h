/*
 * jury.h
 *     Whether a project's failures in a queue are its own fault.
 */
#ifndef FAIRSCHED_JURY_H
#define FAIRSCHED_JURY_H

#include "policy/policy.h"

#define JURY_SEATS	64
#define JURY_TRIALS 64

/* A project is failing only if this many accounts have failed it, and this many of its jobs. */
#define JURY_FEWEST 3

/* A failing project's share is multiplied by this. */
#define JURY_SHARE_IF_FAILING (1.0 / 64)

typedef enum JuryView
{
	VIEW_NONE,
	VIEW_TRYING, /* it has taken a job, and ended none */
	VIEW_SUCCEEDED,
	VIEW_WAVERING, /* one more failure, and it has failed */
	VIEW_FAILED
} JuryView;

typedef enum JuryState
{
	JURY_UNDECIDED,
	JURY_FAILING,
	JURY_CLEARED
} JuryState;

typedef struct Juror
{
	uint32_t account;
	JuryView view;
	double	 heard_at;
} Juror;

typedef struct JuryJob
{
	int64_t job_id;
	double	at;
} JuryJob;

/* A sample of the accounts that lately tried one project's jobs in one queue.  All zeros is a new one. */
typedef struct Jury
{
	JuryState state;
	int32_t	  successes;	/* in a row, while it is failing */
	bool	  convinced;	/* the last testimony left most accounts failing */
	double	  convinced_at; /* the latest failure that did */
	double	  failed_at;
	double	  job_time; /* lately, leaning to the longest */
	double	  full_at;	/* when an account last found no seat; 0 if one has been given since */
	uint32_t  highest;	/* of the hashes that were seated then */
	Juror	  jurors[JURY_SEATS];
	JuryJob	  failed_jobs[JURY_FEWEST]; /* different ones */
	JuryJob	  trials[JURY_TRIALS];		/* lent while it is failing, and not yet back */
} Jury;

typedef enum TestimonyKind
{
	TESTIMONY_TOOK,
	TESTIMONY_SUCCEEDED,
	TESTIMONY_FAILED,
	TESTIMONY_NOTHING /* the lease has ended, in a way that says nothing of the job */
} TestimonyKind;

typedef struct Testimony
{
	TestimonyKind kind;
	uint32_t	  account;
	int64_t		  job_id;
	double		  leased_at;
	double		  now;
} Testimony;

/* What a jury holds, as it concerns one account. */
typedef struct Finding
{
	JuryState state;
	bool	  convinced; /* most accounts are failing, so no node is to blame */
	bool	  changed;	 /* the testimony has convinced the jury, or cleared the project */
	bool	  others_tried;
	bool	  others_succeed;
	bool	  rationed; /* the account may have a job only as one of a few trials */
	int32_t	  trials;
	double	  convinced_at;
} Finding;

extern bool	   jury_knows(const Jury *jury, const Testimony *testimony);
extern Finding jury_hear(const Policy *policy, Jury *jury, const Testimony *testimony);
extern Finding jury_find(const Policy *policy, const Jury *jury, uint32_t account, double now);
extern void	   jury_resume(Jury *jury, double now);
extern int32_t jury_trials_allowed(int32_t nodes);

#endif
