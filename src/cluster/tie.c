/*
 * tie.c
 *     Has DROP EXTENSION take foreign servers and user mappings with it, and so the passwords.
 *
 * As members of the extension they would be left out of dumps, and they have
 * no DEPENDS ON EXTENSION.  This records what that clause would.
 */
#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_user_mapping.h"
#include "commands/extension.h"
#include "storage/lmgr.h"
#include "utils/syscache.h"

#include "api/api.h"

SQL_FUNCTION(cluster_tie, v1)
{
	ObjectAddress object;
	ObjectAddress extension;
	bool		  exists;

	ObjectAddressSet(object, PG_GETARG_OID(0), PG_GETARG_OID(1));
	ObjectAddressSet(extension, ExtensionRelationId, get_extension_oid("fairsched_cluster", false));
	if (object.classId != ForeignServerRelationId && object.classId != UserMappingRelationId)
		elog(ERROR, "only foreign servers and user mappings can be tied to the extension");

	/* Either may be being dropped, and another session may be doing the same as this. */
	LockDatabaseObject(extension.classId, extension.objectId, 0, AccessShareLock);
	LockDatabaseObject(object.classId, object.objectId, 0, ShareUpdateExclusiveLock);
	exists =
		SearchSysCacheExists1(object.classId == UserMappingRelationId ? USERMAPPINGOID : FOREIGNSERVEROID,
							  ObjectIdGetDatum(object.objectId));

	if (exists && get_extension_oid("fairsched_cluster", true) == extension.objectId &&
		getAutoExtensionsOfObject(object.classId, object.objectId) == NIL)
		recordDependencyOn(&object, &extension, DEPENDENCY_AUTO_EXTENSION);
	PG_RETURN_VOID();
}
