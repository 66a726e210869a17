/*
 * gaps.h
 *     Stretches of an index in which every entry is dead.
 */
#ifndef FAIRSCHED_GAPS_H
#define FAIRSCHED_GAPS_H

#include "shared/sweep_state.h"

/* One scan's right to add the gaps that it finds. */
typedef struct GapSurvey
{
	GapIndex index;
	uint32	 number;
} GapSurvey;

extern void gaps_note_entry(GapIndex index, int64 key);

extern GapSurvey gaps_begin_survey(GapIndex index, int64 before);
extern bool		 gaps_find(GapIndex index, int64 key, Gap *gap);
extern void		 gaps_add(GapSurvey survey, Gap gap);

#endif
