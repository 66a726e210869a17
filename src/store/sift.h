/*
 * sift.h
 *     Looks for a value in a column that has no index.
 */
#ifndef FAIRSCHED_SIFT_H
#define FAIRSCHED_SIFT_H

struct Table;

extern bool sift_has_text(struct Table *table, const char *column, const char *value);
extern bool sift_has_int4(struct Table *table, const char *column, int32 value);

#endif
