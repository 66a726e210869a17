/*
 * interest.h
 *     Whether any job in this database may have dependants.
 */
#ifndef FAIRSCHED_INTEREST_H
#define FAIRSCHED_INTEREST_H

extern bool	  interest_exists(void);
extern uint32 interest_mark(void);
extern void	  interest_raise(void);
extern void	  interest_withdraw(uint32 mark);

#endif
