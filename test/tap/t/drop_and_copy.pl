# A busy sweeper is in the way of no DDL, and no state outlives its database or extension.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use Test::More;

# A node that is refused stays in line for the whole test.
my $server = Fairsched::Server->launch('main', settings => { 'fairsched.max_hold' => '1h' });

# An open lease keeps the sweeper in the database.
sub make_busy
{
	my ($database) = @_;
	my $node = $server->lend('1h', $database);

	$server->sql("SELECT register_node('idle'); SELECT lease_next_job('idle')", $database);
	$server->worker_pid('sweeper', $database);
	return $node;
}

sub remembered
{
	my ($database) = @_;
	return $server->sql(
		"SELECT nodes_waiting, EXISTS (SELECT FROM unsaved_presence()) FROM queue_status WHERE queue = 'default'",
		$database);
}

my $node = make_busy('app');
is(remembered('app'), '1|t', 'a refused node is in shared memory');

is($server->error_of('CREATE DATABASE copied TEMPLATE app', 'postgres'), '', 'a busy database is copied');
is(remembered('copied'), '0|f', 'the copy starts with an empty line');
is($server->sql("SELECT complete_job(lease_id) FROM held_leases('$node')", $_), 't', "the lease completes in $_")
  for qw(copied app);
$server->sweeps_ok("$_ is swept", $_) for qw(copied app);

make_busy('copied');
is($server->error_of('ALTER DATABASE copied RENAME TO renamed'), '', 'a busy database is renamed');
make_busy('renamed');
is($server->error_of('DROP DATABASE renamed'), '', 'a busy database is dropped');

$server->create_database('renamed');
is(remembered('renamed'), '0|f', 'a new database of that name starts afresh');
make_busy('renamed');
$server->sql('ALTER DATABASE renamed IS_TEMPLATE true');
is($server->error_of('CREATE DATABASE from_template TEMPLATE renamed'), '', 'a marked template is copied');

make_busy('app');
$server->sql('BEGIN; DROP EXTENSION fairsched; ROLLBACK');
is(remembered('app'), '1|t', 'a DROP EXTENSION that rolls back forgets nothing');
$server->sweeps_ok('and sweeping goes on');

# This connection has the first extension's tables and queues in its caches.
my $survivor = $server->background_psql('app');
$survivor->query_safe("SELECT lease_next_job('idle', '$node')");

for my $transaction ('', 'BEGIN;')
{
	my $how = $transaction ? 'in one transaction' : 'in two transactions';

	make_busy('app');
	$server->sql("$transaction DROP EXTENSION fairsched; CREATE EXTENSION fairsched;" . ($transaction && 'COMMIT'));
	is(remembered('app'), '0|f', "dropped and created $how, the extension starts afresh");
	is( $survivor->query_safe(
			"SELECT register_node('new'), submit_job('1') \\gset\nSELECT job_id FROM lease_next_job('new')"),
		'1',
		'an older connection leases its first job');
	$server->sweeps_ok('and it is swept');
}
$survivor->quit;

$server->invariants_ok('at the end');
$server->quiet_log_ok('no worker complained');

done_testing();
