/*
 * project_claims.h
 *     What each project got and wanted at a queue, slice by slice.
 */
#ifndef FAIRSCHED_PROJECT_CLAIMS_H
#define FAIRSCHED_PROJECT_CLAIMS_H

#include "clock.h"

typedef struct ProjectClaim
{
	const text *project;
	int32		slice; /* from 1 */
	TimestampTz since;
	TimestampTz until;
	double		used;	 /* the seconds of the leases that it got */
	double		backlog; /* those of the jobs that it had waiting at the end */
	double		part;	 /* of the slice in which it had jobs waiting, and could be lent them */
} ProjectClaim;

typedef struct ProjectClaims ProjectClaims;

extern ProjectClaims *project_claims_compile(TimestampTz since, TimestampTz until, const text *queue);
extern bool			  project_claims_next(ProjectClaims *claims, ProjectClaim *claim);
extern void			  project_claims_free(ProjectClaims *claims);

#endif
