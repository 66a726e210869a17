/*
 * Projects, which share the nodes' time within each queue.
 */
CREATE SEQUENCE fairsched.project_keys AS integer;

/* The project "default" has key 0, and no row until it is altered or paused. */
CREATE TABLE fairsched.projects (
    project     text PRIMARY KEY,
    project_key integer NOT NULL,
    share       float8 NOT NULL,
    owner       regrole,
    max_running integer,
    paused      boolean NOT NULL,
    first_slot  bigint NOT NULL DEFAULT 1
);
CREATE UNIQUE INDEX projects_key ON fairsched.projects (project_key);
CREATE INDEX projects_owner ON fairsched.projects (owner);

CALL fairsched.describe('TABLE', 'projects', 'The settings of each project',
    'project', 'Its name',
    'project_key', 'Stands for the project in other tables and in shared memory',
    'share', 'Its claim on the nodes'' time, relative to other projects',
    'owner', 'The role whose members may submit to it; NULL means every submitter',
    'max_running', 'The most leases that it may have open, in all queues; NULL means no limit',
    'paused', 'It takes jobs but none is lent',
    'first_slot', 'The first of the max_running slots that its leases take; each change of the limit makes new ones');

/* As for queues; the function serves any table. */
CREATE TRIGGER projects_changed AFTER INSERT OR UPDATE OR DELETE ON fairsched.projects
    FOR EACH ROW EXECUTE FUNCTION fairsched.queues_changed();
ALTER TABLE fairsched.projects ENABLE ALWAYS TRIGGER projects_changed;

/* With the slots that its open leases name, a project has exactly max_running.  Vacuumed like ready_jobs. */
CREATE TABLE fairsched.free_slots (
    place bigint,
    slot  bigint,
    PRIMARY KEY (place, slot)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CALL fairsched.describe('TABLE', 'free_slots', 'Internal: how many more leases each project with max_running may have',
    'place', 'The project''s key times 2^32, plus the slot''s order within the project',
    'slot', 'Its number; one below the project''s first_slot is void');

GRANT SELECT ON fairsched.projects TO fairsched_analyst;
