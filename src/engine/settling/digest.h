/*
 * digest.h
 *     Reduces a result to 128 bits, which are equal just when the results are.
 */
#ifndef FAIRSCHED_DIGEST_H
#define FAIRSCHED_DIGEST_H

#include "utils/uuid.h"

extern pg_uuid_t digest_of(Datum result);

#endif
