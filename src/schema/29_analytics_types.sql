/* The rows that the analytics pass among themselves and return. */
CREATE TYPE fairsched.period AS (
    since       timestamptz,
    until       timestamptz,
    whole_since timestamptz,
    whole_until timestamptz,
    by_the_hour boolean
);

CALL fairsched.describe('TYPE', 'period', 'Internal: a period, divided between the log and the usage totals',
    'since', 'Its start',
    'until', 'Its end; infinity if it is still going on',
    'whole_since', 'The start of its whole hours',
    'whole_until', 'Their end',
    'by_the_hour', 'It is long enough for dues to be worked out hour by hour');

CREATE TYPE fairsched.activity AS (
    period_start    timestamptz,
    queue           text,
    node_id         text,
    account         text,
    weight          float8,
    jobs            float8,
    cost            float8,
    round_robin     float8,
    timed_jobs      float8,
    held_seconds    float8,
    present_seconds float8,
    weight_seconds  float8,
    wanting_seconds float8,
    missed_jobs     float8,
    contested_jobs  float8,
    heard           boolean,
    first_at        timestamptz,
    last_at         timestamptz,
    wanting_from    timestamptz,
    wanting_until   timestamptz,
    source          "char"
);

CALL fairsched.describe('TYPE', 'activity', 'Internal: a part of what a node did at about the time of a period',
    'period_start', 'The hour or day that the part belongs to',
    'queue', 'The queue',
    'node_id', 'The node',
    'account', 'Its account then',
    'weight', 'A weight that it had then',
    'jobs', 'Leases granted',
    'cost', 'Their cost',
    'round_robin', 'Those granted under weighted_round_robin',
    'timed_jobs', 'Leases of about that time whose duration is known',
    'held_seconds', 'How long those were held, in all',
    'present_seconds', 'How long it was at the queue',
    'weight_seconds', 'That time, multiplied by its weight',
    'wanting_seconds', 'How long it was refused while others were served',
    'missed_jobs', 'Jobs that it asked for and that went to others',
    'contested_jobs', 'As in usage_totals',
    'heard', 'The part records presence, if only for an instant',
    'first_at', 'The start of that presence, or the grant of an open lease',
    'last_at', 'Its end',
    'wanting_from', 'The start of its time left wanting',
    'wanting_until', 'The end of that time',
    'source', 't for the totals, u for unfolded usage, l for an open lease, m for shared memory');

CREATE TYPE fairsched.node_share AS (
    queue           text,
    node_id         text,
    weight          float8,
    jobs            bigint,
    share           float8,
    fair_share      float8,
    work            float8,
    due             float8,
    could_take      float8,
    overserved      boolean,
    neglected       boolean,
    starved         boolean,
    present_seconds float8,
    wanting_seconds float8,
    capacity        float8,
    account         text,
    due_by_weight   float8,
    surplus         float8,
    pooled          boolean
);

CALL fairsched.describe('TYPE', 'node_share', 'A node''s work in a period, beside its due',
    'queue', 'The queue',
    'node_id', 'The node',
    'weight', 'Its mean weight while it was there',
    'jobs', 'Leases granted to it, whatever their outcome',
    'share', 'Its work, as a fraction of the queue''s',
    'fair_share', 'Its due, as a fraction of the queue''s work',
    'work', 'The cost of its leases; their number under weighted_round_robin',
    'due', 'The work that its weight and presence earned it, up to could_take',
    'could_take', 'Its work, plus what it asked for in vain and had room for',
    'overserved', 'It got over 1.25 times its due, by more than chance explains',
    'neglected', 'It got under half of its due, and chance does not explain the gap',
    'starved', 'It was due a job or more, and got none',
    'present_seconds', 'How long it was at the queue',
    'wanting_seconds', 'How long it was refused while others were served',
    'capacity', 'Its capacity now; its weight then, if it has been removed',
    'account', 'Its account now, or one that it had',
    'due_by_weight', 'The work that its weight and presence earned it, whatever it could take',
    'surplus', 'Its work beyond due_by_weight, less what chance and whole jobs explain',
    'pooled', 'Its account is judged as one, and it has a part of the account''s figures');

CREATE TYPE fairsched.tier_share AS (
    queue         text,
    tier          text,
    min_capacity  float8,
    nodes         bigint,
    jobs          bigint,
    share         float8,
    fair_share    float8,
    starved_nodes bigint
);

CALL fairsched.describe('TYPE', 'tier_share', 'The work of nodes of like capacity, beside their due',
    'queue', 'The queue',
    'tier', 'The range of capacities, without its upper end',
    'min_capacity', 'Its lower end, to sort by',
    'nodes', 'Nodes in the tier',
    'jobs', 'Leases granted to them',
    'share', 'The sum of their shares',
    'fair_share', 'The sum of their fair shares',
    'starved_nodes', 'Those that were due a job or more, and got none');

CREATE TYPE fairsched.account_share AS (
    queue         text,
    account       text,
    nodes         bigint,
    jobs          bigint,
    share         float8,
    fair_share    float8,
    starved_nodes bigint
);

CALL fairsched.describe('TYPE', 'account_share', 'The work of an account''s nodes, beside their due',
    'queue', 'The queue',
    'account', 'The account',
    'nodes', 'Its nodes',
    'jobs', 'Leases granted to them',
    'share', 'The sum of their shares',
    'fair_share', 'The sum of their fair shares',
    'starved_nodes', 'Those that were due a job or more, and got none');

CREATE TYPE fairsched.fairness AS (
    queue            text,
    nodes            bigint,
    jobs             bigint,
    jain_index       float8,
    gini             float8,
    top_node_share   float8,
    top_decile_share float8,
    starved_nodes    bigint,
    verdict          text,
    excess_share     float8,
    neglected_nodes  bigint,
    jain_by_weight   float8,
    concentration    float8
);

CALL fairsched.describe('TYPE', 'fairness', 'How fairly a queue shared its work in a period',
    'queue', 'The queue',
    'nodes', 'Nodes that were there, served or not',
    'jobs', 'Leases granted',
    'jain_index', 'Of share / fair_share over the nodes that were due anything; 1 is even',
    'gini', 'Of the same ratios; 0 is even',
    'top_node_share', 'The share of the busiest node',
    'top_decile_share', 'The share of the busiest tenth of the nodes, rounded up',
    'starved_nodes', 'Nodes that were due a job or more, and got none',
    'verdict', 'fair, unfair, concentrated or too_few_jobs',
    'excess_share', 'What over-served nodes took beyond their fair shares',
    'neglected_nodes', 'Nodes that got under half of their due, by more than chance explains',
    'jain_by_weight', 'Jain''s index of work for each unit of weight and time present, whatever a node could take',
    'concentration', 'The share of the best-served nodes that make up a tenth of the weight; 0.1 is even');

CREATE TYPE fairsched.fairness_step AS (
    period_start     timestamptz,
    period_end       timestamptz,
    queue            text,
    nodes            bigint,
    jobs             bigint,
    jain_index       float8,
    gini             float8,
    top_node_share   float8,
    top_decile_share float8,
    starved_nodes    bigint,
    verdict          text,
    excess_share     float8,
    neglected_nodes  bigint,
    jain_by_weight   float8,
    concentration    float8
);

CALL fairsched.describe('TYPE', 'fairness_step', 'How fairly a queue shared its work in one step of a series',
    'period_start', 'The start of the step',
    'period_end', 'Its end');
