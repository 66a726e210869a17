/*
 * What admins have set for accounts, and what unregistered nodes leave behind.
 * An account exists as soon as a node names it, and needs no row.
 */
CREATE TABLE fairsched.accounts (
    account         text PRIMARY KEY,
    max_nodes       integer,
    max_weight      float8,
    disabled        boolean NOT NULL,
    disabled_reason text
);

CALL fairsched.describe('TABLE', 'accounts', 'Internal: limits on accounts; nodes that join one queue on its row',
    'account', 'Its name',
    'max_nodes', 'Overrides max_account_nodes',
    'max_weight', 'Overrides max_account_weight; copied to its nodes',
    'disabled', 'An admin disabled it; copied to its nodes',
    'disabled_reason', 'Why');

CREATE TABLE fairsched.former_nodes (
    node_id           text PRIMARY KEY,
    account           text NOT NULL,
    owner             regrole NOT NULL,
    awaits_heir       boolean NOT NULL,
    reputation        float8 NOT NULL,
    strikes           integer NOT NULL,
    quarantines       integer NOT NULL,
    quarantined_until timestamptz,
    on_probation      boolean NOT NULL,
    disabled          boolean NOT NULL,
    disabled_reason   text,
    account_is_pinned boolean NOT NULL,
    capacity          float8,
    max_in_flight     integer,
    labels            jsonb
);
CREATE INDEX former_nodes_awaiting_heir ON fairsched.former_nodes (account) WHERE awaits_heir;

CALL fairsched.describe('TABLE', 'former_nodes', 'Internal: what was held against, or set for, nodes that have unregistered',
    'node_id', 'The name, which gets all this back when it registers again',
    'account', 'As in nodes',
    'owner', 'As in nodes',
    'awaits_heir', 'The next new node in the account takes over its reputation and health',
    'reputation', 'As in nodes',
    'strikes', 'As in nodes',
    'quarantines', 'As in nodes',
    'quarantined_until', 'As in nodes',
    'on_probation', 'As in nodes',
    'disabled', 'As in nodes',
    'disabled_reason', 'As in nodes',
    'account_is_pinned', 'An admin set its account',
    'capacity', 'What an admin set',
    'max_in_flight', 'What an admin set',
    'labels', 'What an admin set');
