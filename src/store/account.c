/*
 * account.c
 *     The table "accounts".
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "store/account.h"
#include "store/keylock.h"
#include "store/row.h"
#include "store/scan.h"
#include "store/store.h"
#include "store/table.h"

static const Column columns[] = {
	COLUMN(Account, account, TEXT),
	COLUMN_OR_NULL(Account, max_nodes, INT4),
	COLUMN_OR_NULL(Account, max_weight, FLOAT8),
	COLUMN(Account, disabled, BOOL),
	COLUMN(Account, disabled_reason, TEXT),
};

static Table accounts = TABLE("accounts", Account, columns, "accounts_pkey");

/*
 * Nodes that join an account share this lock, and an admin who changes it takes
 * it alone, so that neither misses the other.  A row's lock would not do: most
 * accounts have no row.  Take it before locking any node.
 */
void
account_guard(const char *name, bool alone)
{
	keylock_acquire_one_of_many(KEYLOCK_ACCOUNT, KEYLOCK_ALL_ACCOUNTS,
								hash_bytes((const unsigned char *) name, (int) strlen(name)), alone);
	store_refresh();
}

/* An account with no row has nothing set. */
Account
account_read(const char *name)
{
	ScanKeyData key = scan_key_text(1, name);
	Account		account;

	return scan_first(&accounts, 0, &key, 1, &account) ? account : (Account){.account = name};
}

/* Makes the row if there is none.  The caller holds the guard, so nobody deletes it meanwhile. */
Account
account_lock(const char *name)
{
	Account account = {.account = name};

	row_insert_if_new(&accounts, &account);
	store_refresh();
	account = account_read(name);
	if (!ItemPointerIsValid(&account.tid) || !row_lock(&accounts, &account, LockWaitBlock))
		elog(ERROR, "account \"%s\" was deleted under its guard", name);
	store_refresh();
	return account;
}

/* The caller holds the row's lock, and the guard alone. */
void
account_save(Account *account)
{
	Assert(row_is_locked(&accounts, account));
	if (account->max_nodes != 0 || account->max_weight != 0 || account->disabled)
		row_update(&accounts, account);
	else
		row_delete(&accounts, account, LockWaitBlock);
}
