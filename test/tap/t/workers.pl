# Sweeping comes back by itself, whatever happens to the workers.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use Test::More;

# Room for the launcher and one sweeper.
my $server = Fairsched::Server->launch('main',
	settings => { max_worker_processes => 2, max_logical_replication_workers => 0 });
my $holder = $server->lend('1h');

for my $kind (qw(sweeper launcher))
{
	my $pid = $server->worker_pid($kind, $kind eq 'sweeper' ? 'app' : undef);

	$server->sql("SELECT pg_terminate_backend($pid)");
	$server->eventually("SELECT bool_and(pid <> $pid) FROM pg_stat_activity WHERE backend_type = 'fairsched $kind'",
		"a terminated $kind is replaced");
	$server->sweeps_ok('and sweeping goes on');
}

# The constraint fails a reclaim once it has begun to write.
my $offset = -s $server->logfile;
$server->sql("ALTER TABLE ended_leases ADD CONSTRAINT obstacle CHECK (outcome <> 'expired') NOT VALID");
my $stuck = $server->lend('1ms');
$server->wait_for_log(qr/ERROR: .*"obstacle"/, $offset);
is($server->sql("SELECT count(*) FROM held_leases('$stuck')"), 1, 'an error in a sweep leaves the lease whole');
$server->invariants_ok('after that error');
$server->sql("SELECT release_job(lease_id) FROM held_leases('$holder')");
$server->eventually('SELECT count(*) = 0 FROM usage_deltas', 'the other chores go on meanwhile');
$server->sql('ALTER TABLE ended_leases DROP CONSTRAINT obstacle');
$server->reclaims_ok($stuck, 'the lease is reclaimed once the cause is gone');

# A sweeper that is starting misses the postmaster's signal.  Here only the launcher is sent one.
$server->lend('1h');
$server->sweeps_ok('a sweeper is at work');
$server->sql('ALTER SYSTEM SET fairsched.sweep_interval = 0');
kill 'HUP', $server->worker_pid('launcher');
$server->eventually("SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'fairsched sweeper'",
	'a sweeper that missed a reload still follows it');
$server->sql('ALTER SYSTEM RESET fairsched.sweep_interval');

# A parallel query takes the last slot.
$server->stop_sweeping;
my $force = $server->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';
my $hog = $server->background_psql('postgres', on_error_stop => 0);
$hog->query_until(qr/started/, "SET $force = on;\n\\echo started\nSELECT pg_sleep(600);\n");
$server->await("SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'parallel worker'");

$offset = -s $server->logfile;
$server->start_sweeping;
$server->lend('1ms');
$server->wait_for_log(qr/out of background worker slots/, $offset);
is($server->sql('SELECT sweep()'), 1, 'with no slot for a sweeper, sweep() does its work');
$stuck = $server->lend('1ms');
$server->await("SELECT oldest_overdue_age > '500ms' FROM sweeper_status");
is(scalar $server->log_lines(qr/WARNING/, $offset), 1, 'the log warns once');
$server->sql("SELECT pg_cancel_backend(leader_pid) FROM pg_stat_activity WHERE backend_type = 'parallel worker'");
$hog->quit;
$server->reclaims_ok($stuck, 'sweeping resumes when a slot is free');

# Each has an open lease, so that no sweeper would leave for lack of work.
my @databases = ('app', map { "app$_" } 2 .. 10);
$server->lend('1h');
$server->sql("CREATE DATABASE $_ TEMPLATE app", 'postgres') for @databases[ 1 .. 9 ];
my %overdue = map { $_ => $server->lend('1ms', $_) } @databases;
$server->reclaims_ok($overdue{$_}, "one slot serves ten databases: $_", $_) for @databases;

$server->stop_sweeping;
%overdue = map { $_ => $server->lend('1ms', $_) } @databases;
$server->configure(max_worker_processes => 8, 'fairsched.sweep_interval' => '50ms');
$server->restart;
$server->reclaims_ok($overdue{$_}, "after a restart, $_ is swept before anyone calls", $_) for @databases;

done_testing();
