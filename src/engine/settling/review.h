/*
 * review.h
 *     Brings the tables into line with what the juries have found.
 */
#ifndef FAIRSCHED_REVIEW_H
#define FAIRSCHED_REVIEW_H

#include "shared/juries.h"

extern bool review_is_due(Venue venue, const Finding *finding);
extern bool review_project(Venue venue);
extern bool review_all(void);

#endif
