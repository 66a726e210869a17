/*
 * catalog.h
 *     The extension as it is installed in this database.
 */
#ifndef FAIRSCHED_CATALOG_H
#define FAIRSCHED_CATALOG_H

#include "compat.h"

typedef struct Catalog
{
	Oid extension;
	Oid schema;
	Oid owner;
} Catalog;

typedef enum CatalogPin
{
	CATALOG_PINNED,
	CATALOG_ABSENT,
	CATALOG_CHANGING,
	CATALOG_OTHER_VERSION
} CatalogPin;

/* A sequence of the extension.  Initialise the name alone. */
typedef struct Sequence
{
	const char *name;
	Oid			relid;
	Oid			extension;
} Sequence;

extern void					catalog_note_altered_extension(Oid extension);
extern const Catalog	   *catalog_get(void);
extern CatalogPin			catalog_pin(void);
extern Oid					catalog_common_owner(void);
extern Oid					catalog_relation(const char *name);
extern int64				catalog_next_value(Sequence *sequence);
extern COMPAT_NORETURN void catalog_report_damage(const char *name);

#endif
