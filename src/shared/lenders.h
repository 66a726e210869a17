/*
 * lenders.h
 *     Which backends are between deciding on leases and writing them.
 */
#ifndef FAIRSCHED_LENDERS_H
#define FAIRSCHED_LENDERS_H

extern void	  lenders_enter(void);
extern void	  lenders_leave(void);
extern bool	  lenders_is_inside(void);
extern uint64 lenders_mark(void);
extern bool	  lenders_await(uint64 mark);

#endif
