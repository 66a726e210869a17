/*
 * redo.h
 *     Makes a finished job unfinished again.
 */
#ifndef FAIRSCHED_REDO_H
#define FAIRSCHED_REDO_H

#include "store/stream.h"

extern bool redo_retry(int64 job_id);
extern bool redo_retry_in_stream(Job *job, Stream *stream);
extern bool redo_reject(int64 job_id, const char *reason);

#endif
