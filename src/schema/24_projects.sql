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
    paused      boolean NOT NULL
);
CREATE UNIQUE INDEX projects_key ON fairsched.projects (project_key);
CREATE INDEX projects_owner ON fairsched.projects (owner);

CALL fairsched.describe('TABLE', 'projects', 'The settings of each project',
    'project', 'Its name',
    'project_key', 'Stands for the project in other tables and in shared memory',
    'share', 'Its claim on the nodes'' time, relative to other projects',
    'owner', 'The role whose members may submit to it; NULL means every submitter',
    'max_running', 'The most leases that it may have open, in all queues; NULL means no limit',
    'paused', 'It takes jobs but none is lent');

/* As for queues; the function serves any table. */
CREATE TRIGGER projects_changed AFTER INSERT OR UPDATE OR DELETE ON fairsched.projects
    FOR EACH ROW EXECUTE FUNCTION fairsched.queues_changed();
ALTER TABLE fairsched.projects ENABLE ALWAYS TRIGGER projects_changed;

GRANT SELECT ON fairsched.projects TO fairsched_analyst;
