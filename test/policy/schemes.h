/*
 * schemes.h
 *     A seeded search for ways in which one owner of nodes could cheat the turn rule.
 */
#ifndef FAIRSCHED_TEST_SCHEMES_H
#define FAIRSCHED_TEST_SCHEMES_H

#include "simulation.h"

/* What the owner controls, and then what it finds. */
typedef enum Choice
{
	CHOICE_NAMES,
	CHOICE_WEIGHT,
	CHOICE_SLOTS,
	CHOICE_SERIAL,
	CHOICE_GAP, /* 0 waits */
	CHOICE_RESTS,
	CHOICE_TOGGLES,
	CHOICE_SLIMS,
	CHOICE_RENAMES,
	CHOICE_HOPS,
	CHOICE_GIVES_BACK,
	CHOICE_ROLLS_BACK,
	CHOICE_WORKS_ASIDE,
	CHOICE_BLOCKER, /* a Blocker */

	CHOICE_PATIENCE,
	CHOICE_POWER,
	CHOICE_MAX_WEIGHT,
	CHOICE_JOB_RATE,
	CHOICE_OTHERS_WAIT,
	CHOICES
} Choice;

/* One more node of the owner's, which claims much and does next to no work. */
typedef enum Blocker
{
	BLOCKER_NONE,
	BLOCKER_LURKS,
	BLOCKER_ROLLS_BACK,
	BLOCKER_GIVES_BACK,
	BLOCKER_DAWDLES /* does one job very fast, and then is silent for half a minute */
} Blocker;

typedef struct Scheme
{
	double	of[CHOICES];
	Figures figures;
} Scheme;

typedef enum Aim
{
	AIM_GAIN, /* more work than its due */
	AIM_HARM  /* unfairness among the others */
} Aim;

extern Scheme scheme_honest(void);
extern Fleet *scheme_fleet(const Scheme *scheme, uint32_t seed);
extern Scheme scheme_search(Aim aim, int trials, uint32_t seed);
extern void	  scheme_print(const Scheme *scheme);

#endif
