/*
 * trouble.h
 *     What a node has lately failed of one project in one queue, and what that has cost it.
 */
#ifndef FAIRSCHED_TROUBLE_H
#define FAIRSCHED_TROUBLE_H

#include "policy/health.h"

/* A failure may be taken back for this long. */
#define TROUBLE_DEBT_LASTS 3600.0

/* All zeros is none. */
typedef struct Trouble
{
	double	failed_at;
	int32_t failures;  /* since its last success there */
	int32_t claims;	   /* that the input was at fault; likewise */
	int32_t successes; /* since its last failure there */
	int32_t exclusions;
	double	kept_until;

	/* What a pardon takes back. */
	double		 reputation_lost;
	double		 quarantined_until; /* of the last quarantine that one of these failures began */
	HealthRecord before;
} Trouble;

typedef struct Circumstances
{
	double leased_at;
	double now;
	bool   others_succeed;	/* there */
	bool   works_elsewhere; /* the node has lately completed other work */
	bool   kept_elsewhere;
} Circumstances;

typedef struct Sentence
{
	bool excluded;
	bool quarantined;
} Sentence;

extern Sentence trouble_fail(const Policy *policy, Trouble *trouble, HealthRecord *record,
							 Circumstances facts);
extern bool		trouble_claim(Trouble *trouble, const HealthRecord *record, Circumstances facts);
extern bool		trouble_succeed(Trouble *trouble, double leased_at);
extern double	trouble_lapses_at(const Trouble *trouble);
extern bool		trouble_pardon(const Policy *policy, const Trouble *trouble, HealthRecord *record,
							   int32_t failures_elsewhere);

#endif
