/*
 * gaps.h
 *     Stretches of an index in which every entry is dead.
 */
#ifndef FAIRSCHED_GAPS_H
#define FAIRSCHED_GAPS_H

/* The indexes whose gaps are kept.  The key is the first column, a bigint or a timestamp. */
typedef enum GapIndex
{
	GAPS_NONE,
	GAPS_DEADLINES,
	GAPS_SPOT_CHECKS,
	GAPS_VERDICTS,
	GAPS_ENDED_LEASES,
	GAPS_RESULTS,
	GAPS_EVENTS,
	GAP_INDEXES
} GapIndex;

/* Both ends belong to it. */
typedef struct Gap
{
	int64 low;
	int64 high;
} Gap;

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
