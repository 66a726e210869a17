/*
 * Whose fault failures are: a project's, or a node's in one project and queue.
 */

/* Written under the project's lock from store/keylock.c, which is only ever tried. */
CREATE TABLE fairsched.failing_projects (
    queue       text,
    project_key integer,
    project     text NOT NULL,
    since       timestamptz NOT NULL,
    ended_at    timestamptz,
    PRIMARY KEY (queue, project_key)
);

CALL fairsched.describe('TABLE', 'failing_projects', 'The projects whose jobs fail on most accounts that try them',
    'queue', 'The queue in which they do',
    'project_key', 'As in projects',
    'project', 'The project',
    'since', 'When it was found to be failing',
    'ended_at', 'NULL while it is failing. The row stays until every node has back what it lost');

/* Written under the node's row lock. */
CREATE TABLE fairsched.node_troubles (
    node_key              integer,
    queue                 text,
    project_key           integer,
    node_id               text NOT NULL,
    failed_at             timestamptz NOT NULL,
    failures              integer NOT NULL,
    claims                integer NOT NULL,
    successes             integer NOT NULL,
    exclusions            integer NOT NULL,
    kept_until            timestamptz,
    reputation_lost       float8 NOT NULL,
    quarantined_until     timestamptz,
    old_quarantines       integer NOT NULL,
    old_quarantined_until timestamptz,
    old_on_probation      boolean NOT NULL,
    PRIMARY KEY (node_key, queue, project_key)
);
CREATE INDEX node_troubles_project ON fairsched.node_troubles (queue, project_key, failed_at);

CALL fairsched.describe('TABLE', 'node_troubles', 'What each node has lately failed of a project''s jobs in a queue',
    'node_key', 'As in nodes',
    'queue', 'The queue',
    'project_key', 'As in projects; 0 is the default project',
    'node_id', 'The node',
    'failed_at', 'Its latest failure or expiry there',
    'failures', 'Failures and expiries since its last success there',
    'claims', 'Permanent failures that it has reported since then',
    'successes', 'Successes there since its last failure',
    'exclusions', 'How often it has been kept from the project; each time doubles the next',
    'kept_until', 'It is lent none of these jobs until then',
    'reputation_lost', 'What it gets back if the project turns out to be failing',
    'quarantined_until', 'The end of the latest quarantine that one of these failures began',
    'old_quarantines', 'Internal: as quarantines in nodes, before these failures',
    'old_quarantined_until', 'Internal: as quarantined_until there',
    'old_on_probation', 'Internal: as on_probation there');

GRANT SELECT ON fairsched.failing_projects, fairsched.node_troubles TO fairsched_analyst;
