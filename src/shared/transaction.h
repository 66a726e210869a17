/*
 * transaction.h
 *     What the end of a transaction means for shared memory.
 */
#ifndef FAIRSCHED_TRANSACTION_H
#define FAIRSCHED_TRANSACTION_H

extern void transaction_install(void);
extern void transaction_note_call(void);

#endif
