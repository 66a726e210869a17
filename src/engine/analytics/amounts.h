/*
 * amounts.h
 *     Sorts numbers, of which none is NaN.
 */
#ifndef FAIRSCHED_AMOUNTS_H
#define FAIRSCHED_AMOUNTS_H

extern void amounts_sort(double *data, size_t n);

#endif
