/*
 * camps.h
 *     Which of a job's answers agree with each other.
 */
#ifndef FAIRSCHED_CAMPS_H
#define FAIRSCHED_CAMPS_H

#include "store/answer.h"

typedef struct Camp
{
	const Answer *founder; /* its result is the camp's */
	int			  size;
} Camp;

extern void	 camps_place(const List *answers);
extern List *camps_list(const List *answers);
extern bool	 camps_are_the_same(const Answer *a, const Answer *b);

#endif
