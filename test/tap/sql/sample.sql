-- Work in every state, for Fairsched::Sample.  A "\gset" fails unless there is exactly one row.
SELECT create_queue('render', max_attempts => 1, backup_after => 1000), create_queue('checked', quorum => 2);
SELECT create_project('climate', 2, max_running => 2);

SET ROLE science;
SELECT submit_jobs('{0, 1, 2, 3, 4}', 'render', stream => 'frames');
SELECT submit_jobs('{"\"decided\"", "\"pending\""}', 'checked');
SELECT submit_job('"keyed"', idempotency_key => 'once');
SELECT submit_job('"later"', run_at => now() + '100 years', expires_at => now() + '101 years');
SELECT cancel_job(submit_job('"cancelled"'));
SELECT submit_job(jsonb_agg(md5(i::text)), priority => -1) FROM generate_series(1, 500) i; -- toasted

SET ROLE gateway;
SELECT register_node('worker', capacity => 2, labels => '{"gpu": true}', account => 'Zoë');
SELECT register_node('first'), register_node('second');
SELECT complete_job(lease_id, payload) FROM lease_next_job('worker', 'render') \gset
SELECT release_job(lease_id) FROM lease_next_job('first', 'render') \gset

-- What ended before this goes into the totals, and what ends after it stays a delta.
RESET ROLE;
SELECT sweep(), alter_node('worker', max_in_flight => 8);

SET ROLE gateway;
SELECT count(save_progress(lease_id, 0.5, payload)) FROM lease_jobs('worker', 2, '{render}');
SELECT fail_job(lease_id, 'out of memory') FROM lease_next_job('worker', 'render') \gset
SELECT complete_job(lease_id, '42') FROM lease_next_job('first', 'checked') \gset
SELECT complete_job(lease_id, '43') FROM lease_next_job('first', 'checked') \gset

RESET ROLE;
SELECT create_queue('disputed', max_attempts => 2, quorum => 2, strategy => 'first_come', tolerance => 0.01);
SELECT submit_job('0', 'disputed');
SELECT complete_job(lease_id, '1') FROM lease_next_job('first', 'disputed') \gset
SELECT complete_job(lease_id, '2') FROM lease_next_job('second', 'disputed') \gset
SELECT register_node('gone', account => 'banned'), disable_account('banned', 'wrong results');
SELECT unregister_node('gone');
INSERT INTO failing_projects VALUES ('default', 0, 'default', '2020-01-01', NULL);

SET ROLE science;
SELECT submit_job('"film"', 'render', after_stream => 'frames');
