/*
 * call.h
 *     The guard that every call passes.
 */
#ifndef FAIRSCHED_CALL_H
#define FAIRSCHED_CALL_H

extern void call_begin_writing(const char *function);
extern void call_begin_sweeping(const char *function);
extern void call_begin_unattended(const char *worker);
extern bool call_begin_committing(void);
extern void call_end_committing(void);
extern void call_begin_reading(void);
extern void call_use_shared_memory(void);
extern bool call_is_in_block(void);
extern void call_end(void);

#endif
