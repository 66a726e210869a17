# A wait ends when it is interrupted, and leaves nothing behind.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

# Only an interruption can end a wait here, and only a wait keeps a node in line.
my $server = Fairsched::Server->launch('main',
	settings => { 'fairsched.max_wait' => '1h', 'fairsched.max_hold' => '1h', 'fairsched.offline_after' => '100ms' });
$server->sql("SELECT register_node('gone', capacity => 16), register_node('next')");

my $waiting = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND wait_event_type = 'Extension'";

sub begin_wait
{
	my ($node, $preparation) = @_;
	my $client = $server->background_psql('app', on_error_stop => 0);

	$client->query_until(qr/started/,
		"$preparation;\n\\echo started\nSELECT count(*) FROM lease_next_job('$node', wait => '1h');\n");
	return $client;
}

sub blocked
{
	my ($node) = @_;
	my $client = begin_wait($node, '');

	$server->await("SELECT (SELECT count(*) $waiting) = 1 AND nodes_waiting = 1 FROM queue_status");
	return $client;
}

sub leaves_nothing_ok
{
	my ($how) = @_;
	$server->eventually('SELECT nodes_waiting = 0 FROM queue_status', "after $how, the node leaves the line");

	my $next = blocked('next');
	$server->sql("SELECT submit_job('{}')");
	is($next->query_safe(''), 1, 'and the next to wait is woken for a job');
	$next->query_safe("SELECT complete_job(lease_id) FROM held_leases('next')");
	$next->quit;
	return;
}

# These connections stay open, so that their exit cannot be what cleans up.
my $timed_out = begin_wait('gone', "SET statement_timeout = '300ms'");
is($timed_out->query('\echo :SQLSTATE'), '57014', 'statement_timeout ends a wait');
leaves_nothing_ok('a timeout');

my $cancelled = blocked('gone');
$server->sql("SELECT pg_cancel_backend(pid) $waiting");
is($cancelled->query('\echo :SQLSTATE'), '57014', 'a cancel request ends a wait');
leaves_nothing_ok('a cancel');
$_->quit for $timed_out, $cancelled;

my $terminated = blocked('gone');
$server->sql("SELECT pg_terminate_backend(pid) $waiting");
$terminated->{run}->finish;
like($terminated->{stderr}, qr/FATAL: .*administrator command/, 'terminating the backend ends a wait');
leaves_nothing_ok('a termination');

my $shut_down = blocked('gone');
ok($server->stop('fast', fail_ok => 1), 'a fast shutdown does not wait for a waiter');
$shut_down->{run}->finish;
like($shut_down->{stderr}, qr/FATAL: .*administrator command/, 'which is told why');
command_like([ 'pg_controldata', $server->data_dir ], qr/state: +shut down$/m, 'the shutdown is clean');

done_testing();
