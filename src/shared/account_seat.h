/*
 * account_seat.h
 *     Finds what the turn rule remembers of an account at a queue.
 */
#ifndef FAIRSCHED_ACCOUNT_SEAT_H
#define FAIRSCHED_ACCOUNT_SEAT_H

#include "policy/turn_state.h"
#include "shared/ids.h"

/* Stands for one account at one board. */
typedef uint64 AccountKey;

extern AccountKey	 account_seat_key(BoardId board, const char *account);
extern bool			 account_seat_has_key(TurnAccountId id, AccountKey key);
extern TurnAccountId account_seat_find(AccountKey key);
extern TurnAccountId account_seat_acquire(AccountKey key);
extern void			 account_seat_release(TurnAccountId id);

#endif
