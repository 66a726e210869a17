ALTER TABLE fairsched.queues
    ADD strategy text,
    ADD max_hold interval,
    ADD max_share float8,
    ADD patience interval,
    ADD account_power float8,
    ADD condition jsonpath;

CALL fairsched.retire('create_queue', 'alter_queue');
