# Thousands of leases that expire together are reclaimed in batches, while leasing goes on.
use strict;
use warnings FATAL => 'all';

use Fairsched::Load;
use Fairsched::Server;
use Test::More;

my $server = Fairsched::Server->launch('main', settings => { 'fairsched.sweep_interval' => 0 });
my $load = Fairsched::Load->new($server);

$server->sql(
	"SELECT count(register_node('lost' || i, max_in_flight => 500)) FROM generate_series(1, 10) i;
	 SELECT submit_jobs(array_agg(to_jsonb(i)), lease_duration => '1ms') FROM generate_series(1, 5000) i;
	 SELECT count(*) FROM generate_series(1, 10) i, lease_jobs('lost' || i, 500);
	 SELECT submit_job('5001')");

# The first node's leases are the most overdue, and fill more than a batch.
my $locker = $server->background_psql('app');
$locker->query_safe("BEGIN; SELECT FROM nodes WHERE node_id = 'lost1' FOR UPDATE");

$load->start;
$server->start_sweeping;
my $expired = "FROM ended_leases WHERE outcome = 'expired'";
$server->eventually("SELECT count(*) = 4500 $expired", 'a locked node holds up only its own leases');
$load->await_progress;
$locker->quit;
$server->eventually("SELECT count(*) = 5000 $expired", 'which are reclaimed once it is free');
is($load->stop, '', 'other clients meet no error');

cmp_ok($server->sql("SELECT max(n) FROM (SELECT count(*) $expired GROUP BY xmin::text) batches (n)"),
	'<=', 1000, 'no transaction reclaims more than a batch');
is($server->sql("SELECT DISTINCT health, in_flight FROM node_status WHERE node_id ^@ 'lost'"),
	'healthy|0', 'the nodes have their slots back, and none is quarantined');
is($server->sql('SELECT sum(expired) FROM node_usage'), 5000, 'each expiry is counted once');

my $lent = $server->sql("SELECT payload FROM lease_jobs('lost1', 500) WHERE complete_job(lease_id);\n" x 11);
is_deeply([ split /\n/, $lent ], [ 1 .. 5001 ], 'every job is lent again in its old place');
$load->drains_ok('afterwards');

done_testing();
