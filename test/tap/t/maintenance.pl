# Rebuilding the indexes and rewriting the tables under load disturbs no client.
use strict;
use warnings FATAL => 'all';

use Fairsched::Load;
use Fairsched::Sample qw(tables_of);
use Fairsched::Server;
use Test::More;

my $server = Fairsched::Server->launch('main');
my $load = Fairsched::Load->new($server, recording => 1);
my @tables = map { "fairsched.$_" } tables_of($server);

# Indexes get new OIDs, and rows new addresses, under connections that remember both.
my %commands = (
	'REINDEX CONCURRENTLY' => 'REINDEX SCHEMA CONCURRENTLY fairsched',
	'VACUUM FULL' => 'VACUUM FULL ' . join(', ', @tables),
	'VACUUM FREEZE' => 'VACUUM (FREEZE, ANALYZE) ' . join(', ', @tables),
	'CLUSTER' => 'CLUSTER nodes USING nodes_pkey; CLUSTER ready_jobs USING ready_jobs_pkey');

$load->start;
for my $name (sort keys %commands)
{
	is($server->error_of($commands{$name}), '', "$name succeeds");
	$load->await_progress;
	$server->sweeps_ok("the sweeper works after $name");
}
is($load->stop, '', 'no client met an error');
$load->kept_accepted_ok('every accepted result is there');
$load->drains_ok('afterwards');

is( $server->error_of(
		"CREATE EXTENSION amcheck;
		 SELECT bt_index_parent_check(oid, heapallindexed => true) FROM pg_class
		 WHERE relnamespace = 'fairsched'::regnamespace AND relkind = 'i'"),
	'',
	'every index matches its table');
$server->quiet_log_ok('the sweeper met no error');

done_testing();
