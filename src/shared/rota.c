/*
 * rota.c
 *     Whose turn it is, where things simply take turns in the order of their keys.
 *
 * There is always room, since owners share a slot when there are many.  That only
 * makes their turns less regular.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "shared/instance.h"
#include "shared/layout.h"
#include "shared/rota.h"

static pg_atomic_uint32 *
rota_of(RotaKind kind, int32 owner)
{
	return &shared.control->rotas[((uint32) owner + murmurhash32(instance_current())) % (ROTAS / ROTA_KINDS) *
									  ROTA_KINDS +
								  kind];
}

/* The lowest key that may be next. */
int32
rota_next(RotaKind kind, int32 owner)
{
	return (int32) (pg_atomic_read_u32(rota_of(kind, owner)) & PG_INT32_MAX);
}

/* This key has had its turn. */
void
rota_pass(RotaKind kind, int32 owner, int32 key)
{
	pg_atomic_write_u32(rota_of(kind, owner), (uint32) key + 1);
}
