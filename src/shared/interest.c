/*
 * interest.c
 *     Whether any job in this database may have dependants.
 *
 * While none has, a job that finishes does not look for them.  Only sweeps change
 * the answer; engine/dependencies/announce.c says why that is soon enough.  It is
 * yes until one has looked.
 *
 * The lowest bit of the instance's word means no.  The rest counts the raises, so
 * that a sweep which has found nothing cannot overrule one that has looked since.
 */
#include "postgres.h"

#include "shared/instance.h"
#include "shared/interest.h"
#include "shared/layout.h"

#define NO_INTEREST 1U

/* Every call that writes has an instance. */
static pg_atomic_uint32 *
interest_word(void)
{
	Assert(instance_current() != 0);
	return &shared.instances[instance_current() % MAX_INSTANCES].interest;
}

/* Ask once the job's result has been stored or deleted. */
bool
interest_exists(void)
{
	pg_memory_barrier();
	return (pg_atomic_read_u32(interest_word()) & NO_INTEREST) == 0;
}

/* Take it before looking for dependencies, and pass it to interest_withdraw() if there are none. */
uint32
interest_mark(void)
{
	return pg_atomic_read_u32(interest_word());
}

/* A full barrier. */
void
interest_raise(void)
{
	uint32 word = interest_mark();

	while (!pg_atomic_compare_exchange_u32(interest_word(), &word, (word | NO_INTEREST) + 1))
		;
}

void
interest_withdraw(uint32 mark)
{
	pg_atomic_compare_exchange_u32(interest_word(), &mark, mark | NO_INTEREST);
}
