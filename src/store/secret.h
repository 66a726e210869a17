/*
 * secret.h
 *     Numbers that a node cannot predict.
 */
#ifndef FAIRSCHED_SECRET_H
#define FAIRSCHED_SECRET_H

extern uint64 secret_next(void);
extern double secret_chance(void);

#endif
