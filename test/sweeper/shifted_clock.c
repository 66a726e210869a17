/*
 * shifted_clock.c
 *     Preloaded into a server, moves its wall clock by the seconds in a file.
 *
 * The file is mapped before the postmaster forks, so that every process sees a
 * step at the same moment.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *shift;

__attribute__((constructor)) static void
map_shift(void)
{
	const char *path = getenv("CLOCK_SHIFT_FILE");
	int			file = path == NULL ? -1 : open(path, O_RDONLY);

	shift = mmap(NULL, sizeof(*shift), PROT_READ, MAP_SHARED, file, 0);
	if (shift == MAP_FAILED)
		abort();
	close(file);
}

/* The C library's names for the parameters are reserved. */
int
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
gettimeofday(struct timeval *restrict time, void *restrict zone)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	time->tv_sec = now.tv_sec + (shift == NULL ? 0 : *shift);
	time->tv_usec = now.tv_nsec / 1000;
	return 0;
}
