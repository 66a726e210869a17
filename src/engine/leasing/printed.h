/*
 * printed.h
 *     How long a JSON value is as text, which is how it passes between servers.
 */
#ifndef FAIRSCHED_PRINTED_H
#define FAIRSCHED_PRINTED_H

/* No longer value is sent.  It may be quoted twice over, in a row in an array, and must then fit an allocation. */
#define PRINTED_MAX_BYTES (128 * 1024 * 1024)

extern int64 printed_size(Datum document);

#endif
