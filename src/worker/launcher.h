/*
 * launcher.h
 *     Starts a sweeper in each database that needs one.
 */
#ifndef FAIRSCHED_LAUNCHER_H
#define FAIRSCHED_LAUNCHER_H

extern void				launcher_install(void);
extern PGDLLEXPORT void fairsched_launcher_main(Datum argument);

#endif
