/*
 * memory.h
 *     Reserves and initialises the extension's shared memory.
 */
#ifndef FAIRSCHED_MEMORY_H
#define FAIRSCHED_MEMORY_H

extern void memory_install(void);
extern bool memory_is_present(void);
extern void memory_require(void);

#endif
