/*
 * table.h
 *     How a table of the extension maps to a C struct.  Private to the store.
 *
 * A row's struct begins with its ItemPointerData.  In a column that allows it,
 * NULL is the field's zero, except for COLUMN_ORDINAL, where it is -1.
 */
#ifndef FAIRSCHED_TABLE_H
#define FAIRSCHED_TABLE_H

#include "nodes/execnodes.h"
#include "utils/rel.h"

#define TABLE_MAX_COLUMNS 56
#define TABLE_MAX_INDEXES 3

/* Rows that one WAL record and one buffer lock can serve, at most. */
#define TABLE_INSERT_BATCH 128

typedef enum ColumnType
{
	COLUMN_BOOL,
	COLUMN_INT4,
	COLUMN_INT8,
	COLUMN_ORDINAL, /* int64 */
	COLUMN_FLOAT8,
	COLUMN_TIMESTAMP,
	COLUMN_DURATION,
	COLUMN_ROLE,		  /* Oid */
	COLUMN_UUID,		  /* pg_uuid_t */
	COLUMN_ADDRESS,		  /* ItemPointerData */
	COLUMN_TEXT,		  /* char * */
	COLUMN_LABEL,		  /* an enum, stored as its name */
	COLUMN_JSONB,		  /* Datum, perhaps toasted */
	COLUMN_INT4_ARRAY,	  /* likewise */
	COLUMN_FLOAT8_ARRAY,  /* likewise */
	COLUMN_NUMERIC_ARRAY, /* likewise */
	COLUMN_TEXT_ARRAY,	  /* likewise */
	COLUMN_DATUM,		  /* NullableDatum, of any type */
	COLUMN_DROPPED		  /* no struct has it, but an old tuple may */
} ColumnType;

typedef struct Column
{
	const char		  *name;
	Size			   offset;
	const char *const *labels; /* ends with NULL */
	ColumnType		   type;
	Oid				   sql_type; /* of a COLUMN_DATUM */
	bool			   optional; /* zero stands for NULL, even if a user adds NOT NULL */
} Column;

/* clang-format off */
#define COLUMN_AS(row, field, kind, name, is_optional) \
	{name, offsetof(row, field), .type = COLUMN_##kind, .optional = (is_optional)}
#define COLUMN(row, field, kind)			COLUMN_AS(row, field, kind, #field, false)
#define COLUMN_OF(row, field, labels)		{#field, offsetof(row, field), labels, COLUMN_LABEL}

/* For a number, a duration or a uuid that the schema allows to be NULL. */
#define COLUMN_OR_NULL(row, field, kind)	COLUMN_AS(row, field, kind, #field, true)

/* The arguments after the columns name the indexes, the primary key first. */
#define TABLE(name, row, columns, ...) \
	{name, sizeof(row), columns, TABLE_COUNT_COLUMNS(columns), {__VA_ARGS__}}

#define TABLE_WITH_PREDICATE(name, row, columns, predicate, ...) \
	{name, sizeof(row), columns, TABLE_COUNT_COLUMNS(columns), {__VA_ARGS__}, &(predicate)}

/* A struct is the one place in a static initializer where an assertion may stand. */
#define TABLE_COUNT_COLUMNS(columns) \
	sizeof(struct { \
		StaticAssertDecl(lengthof(columns) <= TABLE_MAX_COLUMNS, "raise TABLE_MAX_COLUMNS"); \
		char each[lengthof(columns)]; \
	})
/* clang-format on */

/* One attribute of the table as it is in this database, and its member of the struct.  Small, since every row reads all. */
typedef struct Field
{
	uint16 offset;
	int16  length;	  /* as attlen */
	uint8  type;	  /* a ColumnType */
	uint8  alignment; /* in bytes */
	uint8  column;	  /* its position among the table's, unless it has been dropped */
	bool   by_value : 1;
	bool   packable : 1; /* a short value may have a header of one byte */
	bool   not_null : 1;
	bool   stores_zero : 1; /* what would stand for NULL is a value here */
} Field;

/* The predicate of a partial index that most rows stay out of.  The struct can tell that sooner than the executor. */
typedef struct Predicate
{
	const char *sql;				/* as it is deparsed */
	bool (*fails)(const void *row); /* may be false of a row that does fail */
} Predicate;

/* One index of the table as it is in this database. */
typedef struct TableIndex
{
	Relation   relation; /* while open */
	IndexInfo *info;
	Oid		   relid;
	bool	   is_own;				/* among the table's index_names */
	bool	   has_known_predicate; /* the table's */
	bool	   is_simple;			/* see indexing.c */
} TableIndex;

/* What the executor would set up for every statement, kept until the relation changes. */
typedef struct TableState
{
	TableIndex	   *indexes; /* as in target */
	int				count_indexes;
	int				count_fields;
	Field		   *fields; /* one for each attribute */
	int				count_varying;
	bool			has_checks;
	bool			has_expressions; /* in a CHECK constraint or an index */
	Size			fixed_size;		 /* of a tuple's data, at most, without the bytes of the varying fields */
	TableIndex	   *named[TABLE_MAX_INDEXES];
	TupleTableSlot *read_slot;
	const Field	   *varying[TABLE_MAX_COLUMNS]; /* those of variable length, in order */
	TupleTableSlot *write_slots[TABLE_INSERT_BATCH];
	MemoryContext	context;
	TupleDesc		descriptor;
	EState		   *estate;
	ResultRelInfo  *target;
} TableState;

typedef struct Table
{
	const char		*name;
	Size			 row_size;
	const Column	*columns;
	int				 ncolumns;
	const char		*index_names[TABLE_MAX_INDEXES];
	const Predicate *predicate; /* may be NULL */

	Oid				  relid;
	bool			  valid; /* no invalidation since state was built */
	uint64			  invalidations;
	Relation		  relation; /* while open */
	TableState		 *state;
	int				  open_scans;
	struct Statement *insert; /* see row_insert_if_new() */
	struct Table	 *next;	  /* among those ever used */
	struct Table	 *next_open;
} Table;

extern Oid			  table_column_type(const Column *column);
extern void			  table_begin_call(LOCKMODE mode, bool as_owner);
extern TableState	 *table_use(Table *table);
extern bool			  table_was_altered_since(Snapshot snapshot);
extern Relation		  table_open_index(TableIndex *index);
extern Relation		  table_index(Table *table, int index);
extern ResultRelInfo *table_target(Table *table);
extern void			  table_close_all(bool keep_locks);

#endif
