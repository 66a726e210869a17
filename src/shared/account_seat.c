/*
 * account_seat.c
 *     Finds what the turn rule remembers of an account at a queue.
 *
 * A seat finds its account once, and keeps the index in its member.  An entry
 * outlasts the account's last seat for as long as there is room, so that a new name
 * in the account does not shed what it owes.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "settings.h"
#include "shared/account_seat.h"
#include "shared/layout.h"

AccountKey
account_seat_key(BoardId board, const char *account)
{
	return hash_bytes_extended((const unsigned char *) account, (int) strlen(account),
							   shared.control->hash_seed + board);
}

/* Needs no lock for an entry that the caller's seat has acquired. */
bool
account_seat_has_key(TurnAccountId id, AccountKey key)
{
	return id != TURN_NO_ACCOUNT && shared.account_seats[id].key == key;
}

/* The link that leads to the key's entry, or the last of its bucket, which is 0. */
static TurnAccountId *
account_seat_link(AccountKey key)
{
	TurnAccountId *link = &shared.account_buckets[key % LAYOUT_ACCOUNT_BUCKETS];

	Assert(LWLockHeldByMe(shared.account_lock));
	while (*link != TURN_NO_ACCOUNT && shared.account_seats[*link].key != key)
		link = &shared.account_seats[*link].next;
	return link;
}

/* For a look that changes nothing, and can bear to be wrong. */
TurnAccountId
account_seat_find(AccountKey key)
{
	TurnAccountId id;

	LWLockAcquire(shared.account_lock, LW_SHARED);
	id = *account_seat_link(key);
	LWLockRelease(shared.account_lock);
	return id;
}

/* An entry that is in no bucket. */
static TurnAccountId
account_seat_make_room(void)
{
	Control *control = shared.control;

	if (control->accounts_ever_used < (uint32) settings.max_nodes)
		return ++control->accounts_ever_used;
	if (control->accounts_unused == 0)
		return TURN_NO_ACCOUNT;

	do
		control->account_hand = control->account_hand % settings.max_nodes + 1;
	while (shared.account_seats[control->account_hand].seats > 0);
	*account_seat_link(shared.account_seats[control->account_hand].key) =
		shared.account_seats[control->account_hand].next;
	control->accounts_unused--;
	return control->account_hand;
}

/* Counts one more seat in the account.  There is room unless every seat has an account of its own already. */
TurnAccountId
account_seat_acquire(AccountKey key)
{
	TurnAccountId id;

	LWLockAcquire(shared.account_lock, LW_EXCLUSIVE);
	if ((id = *account_seat_link(key)) != TURN_NO_ACCOUNT)
		shared.control->accounts_unused -= shared.account_seats[id].seats++ == 0;
	else if ((id = account_seat_make_room()) != TURN_NO_ACCOUNT)
	{
		shared.accounts[id] = (TurnAccount){0};
		shared.account_seats[id] = (AccountSeat){.key = key, .seats = 1};
		*account_seat_link(key) = id;
	}
	LWLockRelease(shared.account_lock);
	return id;
}

void
account_seat_release(TurnAccountId id)
{
	if (id == TURN_NO_ACCOUNT)
		return;
	LWLockAcquire(shared.account_lock, LW_EXCLUSIVE);
	Assert(shared.account_seats[id].seats > 0);
	shared.control->accounts_unused += --shared.account_seats[id].seats == 0;
	LWLockRelease(shared.account_lock);
}
