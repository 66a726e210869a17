/*
 * tally.c
 *     Divides a tally among the projects whose jobs it counts.
 *
 * A node that serves several projects would otherwise close its tally at every
 * completion.  The lists are short, since each lease rewrites the node's row.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "store/catalog.h"
#include "store/project.h"
#include "store/tally.h"

#define MIX_PROJECTS   8
#define MIX_NAME_BYTES 256

typedef struct Mix
{
	int	  count;
	Datum projects[MIX_PROJECTS];
	Datum jobs[MIX_PROJECTS];
	Datum seconds[MIX_PROJECTS];
} Mix;

static int
tally_read_array(Datum array, Datum *values)
{
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	int			  count = 0;
	Datum		  value;
	bool		  isnull;

	while (array_iterate(iterator, &value, &isnull))
	{
		if (isnull || count == MIX_PROJECTS)
			catalog_report_damage("nodes");
		values[count++] = value;
	}
	array_free_iterator(iterator);
	return count;
}

static void
tally_read_mix(const Tally *tally, Mix *mix)
{
	if (tally->mixed_projects == (Datum) 0)
	{
		*mix = (Mix){1,
					 {CStringGetTextDatum(project_name(tally->project))},
					 {Int32GetDatum(tally->jobs)},
					 {Float8GetDatum(tally->held_seconds)}};
		return;
	}
	mix->count = tally_read_array(tally->mixed_projects, mix->projects);
	if (tally->mixed_jobs == (Datum) 0 || tally_read_array(tally->mixed_jobs, mix->jobs) != mix->count ||
		tally->mixed_seconds == (Datum) 0 ||
		tally_read_array(tally->mixed_seconds, mix->seconds) != mix->count)
		catalog_report_damage("nodes");
}

/* The project's place in the mix, which is new if need be, or -1 if there is no room. */
static int
tally_place_in_mix(Mix *mix, const char *project)
{
	Size length = strlen(project);
	Size bytes = length;

	for (int i = 0; i < mix->count; i++)
	{
		const text *name = (const text *) DatumGetPointer(mix->projects[i]);

		if (VARSIZE_ANY_EXHDR(name) == length && memcmp(VARDATA_ANY(name), project, length) == 0)
			return i;
		bytes += VARSIZE_ANY_EXHDR(name);
	}
	if (mix->count == MIX_PROJECTS || bytes > MIX_NAME_BYTES)
		return -1;

	mix->projects[mix->count] = CStringGetTextDatum(project);
	mix->jobs[mix->count] = Int32GetDatum(0);
	mix->seconds[mix->count] = Float8GetDatum(0);
	return mix->count++;
}

static bool
tally_add_to_mix(Tally *tally, const char *project, double seconds)
{
	Mix mix;
	int i;

	tally_read_mix(tally, &mix);
	if ((i = tally_place_in_mix(&mix, project)) < 0)
		return false;
	mix.jobs[i] = Int32GetDatum(DatumGetInt32(mix.jobs[i]) + 1);
	mix.seconds[i] = Float8GetDatum(DatumGetFloat8(mix.seconds[i]) + seconds);

	tally->mixed_projects =
		PointerGetDatum(construct_array(mix.projects, mix.count, TEXTOID, -1, false, TYPALIGN_INT));
	tally->mixed_jobs =
		PointerGetDatum(construct_array(mix.jobs, mix.count, INT4OID, sizeof(int32), true, TYPALIGN_INT));
	tally->mixed_seconds = PointerGetDatum(
		construct_array(mix.seconds, mix.count, FLOAT8OID, sizeof(double), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
	return true;
}

/* Is the tally all of this project?  NULL is the default. */
bool
tally_is_of_project(const Tally *tally, const char *project)
{
	return tally->mixed_projects == (Datum) 0 &&
		   (tally->project == project || strcmp(project_name(tally->project), project_name(project)) == 0);
}

/* Counts one more lease, unless the tally has no room for its project. */
bool
tally_add(Tally *tally, const char *project, double seconds)
{
	if (!tally_is_of_project(tally, project) && !tally_add_to_mix(tally, project_name(project), seconds))
		return false;
	tally->jobs++;
	tally->held_seconds += seconds;
	return true;
}

/* Makes the tally independent of the row that it was read from. */
void
tally_detach(Tally *tally)
{
	if (tally->mixed_projects == (Datum) 0)
		return;
	tally->mixed_projects = PointerGetDatum(PG_DETOAST_DATUM(tally->mixed_projects));
	tally->mixed_jobs = PointerGetDatum(PG_DETOAST_DATUM(tally->mixed_jobs));
	tally->mixed_seconds = PointerGetDatum(PG_DETOAST_DATUM(tally->mixed_seconds));
}
