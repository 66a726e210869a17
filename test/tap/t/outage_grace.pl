# An outage of the server costs the nodes neither their leases nor their reputation.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use List::Util qw(max);
use Test::More;
use Time::HiRes qw(sleep time);

my $server = Fairsched::Server->launch('main', settings => { 'fairsched.outage_grace' => '1h' });

sub deadline_of
{
	my ($node) = @_;
	return $server->sql("SELECT extract(epoch FROM deadline) FROM assignments WHERE node_id = '$node'");
}

sub keeps_lease_ok
{
	my ($node, $outage) = @_;
	my $now = $server->sql('SELECT now()');

	$server->await("SELECT last_sweep_at > '$now' FROM sweeper_status");
	$server->sweeps_ok("a lease granted after $outage gets no grace");
	is( $server->sql(
			"BEGIN;
			 SELECT complete_job(lease_id) FROM heartbeat('$node');
			 SELECT reputation >= 50 FROM nodes WHERE node_id = '$node';
			 COMMIT"),
		"t\nt",
		"a node keeps its lease and reputation through $outage");
	return;
}

# Returns a node whose lease ran out ten times over while the server was down.
sub go_down
{
	my ($grace) = @_;

	$server->stop_sweeping;
	my $node = $server->lend('100ms');
	$server->stop('immediate');
	sleep 1;
	$server->configure('fairsched.sweep_interval' => '50ms', 'fairsched.outage_grace' => $grace);
	$server->start;
	return $node;
}

# The same for a pause, which has to begin while the lease is good, and last over four seconds.
sub pause
{
	my ($seconds) = @_;
	my $node = $server->lend("${seconds}s");
	my $deadline = deadline_of($node) or return pause(2 * $seconds);
	my @pids = ($server->{_pid}, $server->worker_pid('launcher'), $server->worker_pid('sweeper', 'app'));

	kill 'STOP', @pids;
	my $in_time = time < $deadline;
	sleep max(5, $deadline - time) if $in_time;
	kill 'CONT', reverse @pids;
	return $in_time ? $node : pause(2 * $seconds);
}

keeps_lease_ok(go_down('1h'), 'downtime');
keeps_lease_ok(pause(3), 'a pause');

my $absent = go_down('1s');
$server->reclaims_ok($absent, 'a node that does not return loses its lease');
is($server->sql("SELECT ended_at >= pg_postmaster_start_time() + '1s' FROM assignments WHERE node_id = '$absent'"),
	't', 'but not before the grace is over');

done_testing();
