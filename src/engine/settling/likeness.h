/*
 * likeness.h
 *     Whether two results are the same but for rounding.
 */
#ifndef FAIRSCHED_LIKENESS_H
#define FAIRSCHED_LIKENESS_H

extern bool likeness_within(Datum first, Datum second, double tolerance);

#endif
