# Nodes and queues that shared memory has no room for still get work, within their limits.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use Test::More;

my $server =
  Fairsched::Server->launch('main', settings => { 'fairsched.max_nodes' => 4, 'fairsched.max_queues' => 2 });

$server->sql(
	"SELECT register_node('n' || i, max_in_flight => 2) FROM generate_series(1, 20) i;
	 SELECT lease_next_job(node_id) FROM nodes;
	 SELECT submit_jobs(array_fill('0'::jsonb, '{100}'))");

my $ask_all = 'SELECT count(*) FROM nodes n, lease_jobs(n.node_id, 5)';
my $complete_all = 'SELECT count(*) FROM nodes n, held_leases(n.node_id) WHERE complete_job(lease_id)';
for my $round (1, 2)
{
	is($server->sql($ask_all), 40, "round $round: twenty nodes fill their slots, with room for four");
	is($server->sql($ask_all), 0, 'and get no more');
	is($server->sql($complete_all), 40, 'their results are accepted');
}
is($server->sql("SELECT reason FROM explain_lease('n20')"), 'ready', 'a node without room can be explained');
is($server->sql("SELECT count(*) FROM assignments WHERE node_id = 'n20' AND reason = 'untracked'"),
	4, 'the log tells that it took no turns');
$server->sql("SELECT disable_node('n20')");
is($server->sql("SELECT count(*) FROM lease_next_job('n20')"), 0, 'its health still counts');
is(scalar $server->log_lines(qr/WARNING: .*no room .* for node/), 1, 'the log warns of nodes once');

$server->sql("SELECT create_queue('q' || i) FROM generate_series(1, 6) i; SELECT submit_jobs('{1, 2, 3}', queue) FROM queues");
for my $queue (map { "q$_" } 1 .. 6)
{
	is($server->sql("SELECT payload FROM lease_jobs('n1', 5, '{$queue}') WHERE complete_job(lease_id)"),
		"1\n2", "$queue lends in order and within the slots, with room for two queues");
}

$server->sql("SELECT complete_job(lease_id) FROM lease_next_job('n1', 'q6')");
my $waiter = $server->background_psql('app');
$waiter->query_until(qr/started/,
	"SET fairsched.max_wait = '1h';\n\\echo started\nSELECT payload FROM lease_next_job('n19', 'q6', '1h');\n");
$server->await("SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event_type = 'Extension' AND query ~ 'n19'");
$server->sql("SELECT submit_job('4', 'q6')");
is($waiter->query_safe(''), '4', 'a node that waits at such a queue gets the next job');
$waiter->quit;

$server->sweeps_ok('its leases are reclaimed too');
is(scalar $server->log_lines(qr/WARNING: .*no room .* for queue/), 1, 'the log warns of queues once');
$server->invariants_ok('at the end');

done_testing();
