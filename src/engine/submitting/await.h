/*
 * await.h
 *     A submitter waits for a stream's next result.
 */
#ifndef FAIRSCHED_AWAIT_H
#define FAIRSCHED_AWAIT_H

#include "engine/submitting/streams.h"

extern void await_results(const StreamRead *read, Duration wait);

#endif
