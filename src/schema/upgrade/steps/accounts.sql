ALTER TABLE fairsched.nodes
    ADD account_max_weight float8,
    ADD account_disabled boolean NOT NULL DEFAULT false;
CREATE INDEX nodes_account ON fairsched.nodes (account, node_key);

\ir ../../24_accounts.sql
