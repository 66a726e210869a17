# A deadline that a heartbeat gave, and that no row records, holds through a promotion, a restore and a crash.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = Fairsched::Server->launch('primary', allows_streaming => 1);
$primary->stop_sweeping;
$primary->backup('base');
my $standby = Fairsched::Server->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

# Both rows come to look overdue.  The long lease's is aged by hand, so that it outlasts the test.
my ($short, $long) = map { $primary->lend($_) } '500ms', '1h';
$primary->sql(
	"UPDATE open_leases SET deadline = deadline - '2h'::interval, renewed_at = renewed_at - '2h'::interval
	 WHERE node_id = '$long'");
$primary->await('SELECT max(deadline) < now() FROM open_leases');
my %promised = map { $_ => $primary->sql("SELECT deadline FROM heartbeat('$_')") } $short, $long;
is($primary->sql('SELECT max(deadline) < now() FROM open_leases'), 't', 'the heartbeats wrote nothing');

sub keeps_promises_ok
{
	my ($server, $database, $outage, $since) = @_;

	$server->sql('SELECT sweep()', $database);
	is($server->sql("SELECT deadline >= '$promised{$long}' FROM assignments WHERE node_id = '$long'", $database),
		't', "after $outage, a lease has the deadline that it was given");
	$server->await("SELECT sweep() >= 0 AND EXISTS (SELECT FROM ended_leases WHERE node_id = '$short')", $database);
	is( $server->sql(
			"SELECT ended_at >= timestamptz '$since' + '500ms' FROM assignments WHERE node_id = '$short'",
			$database),
		't',
		'and a silent node loses its own, but not before its whole duration');
	$server->invariants_ok("after $outage", $database);
	return;
}

$primary->wait_for_catchup($standby);
is($standby->sql('SELECT overdue_leases FROM sweeper_status'), 0, 'a standby calls no lease overdue');
is($standby->sql("SELECT bool_and(a.deadline > now() AND h.deadline > now())
				  FROM assignments a, held_leases(node_id) h"),
	't', 'and shows no deadline in the past');

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
$primary->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'app' ], 'a dump is taken');
my $crashed_at = $primary->sql('SELECT now()');
$primary->stop('immediate');

$standby->promote;
keeps_promises_ok($standby, 'app', 'a promotion', $crashed_at);

$standby->sql('CREATE DATABASE restored', 'postgres');
$standby->command_ok([ 'pg_restore', '--exit-on-error', '--dbname=restored', $dump ], 'the dump restores');
keeps_promises_ok($standby, 'restored', 'a restore', $standby->sql('SELECT now()'));

$primary->start;
keeps_promises_ok($primary, 'app', 'a crash', $primary->sql('SELECT pg_postmaster_start_time()'));

done_testing();
