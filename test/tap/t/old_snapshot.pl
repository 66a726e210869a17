# A snapshot that stays open while jobs pass changes nothing for those who lease.
use strict;
use warnings FATAL => 'all';

use Fairsched::Load;
use Fairsched::Server;
use Test::More;

my $server = Fairsched::Server->launch('main');
my $load = Fairsched::Load->new($server);
$server->sql("SELECT register_node('n', max_in_flight => 10);
	SELECT submit_jobs(array_agg(to_jsonb(i))) FROM generate_series(1, 5003) i");

my $status = "SELECT ready, leased, (SELECT count(*) FROM assignments) FROM queue_status WHERE queue = 'default'";
my $old = $server->background_psql('app', on_error_stop => 0);
is($old->query_safe("BEGIN ISOLATION LEVEL REPEATABLE READ; $status"), '5003|0|0', 'a snapshot is taken');

my $straggler = $server->sql("SELECT lease_id FROM lease_next_job('n')");
my $passed = $server->sql("SELECT payload FROM lease_jobs('n', 5) WHERE complete_job(lease_id);\n" x 1000);
is_deeply([ split /\n/, $passed ], [ 2 .. 5001 ], '5,000 jobs pass, each once and in order');

# Both land behind thousands of dead index entries that leasing has learnt to skip.
$server->sql("SELECT release_job('$straggler'), submit_job('0', priority => 1000)");
is($server->sql("SELECT string_agg(payload::text, ' ') FROM lease_jobs('n', 3)"),
	'0 1 5002', 'an urgent job and a released one still go first');

$load->start;
$server->sql('VACUUM (SKIP_LOCKED)');
$server->sweeps_ok('leases are reclaimed meanwhile');
is($load->stop, '', 'concurrent clients meet no error');

is($old->query_safe($status), '5003|0|0', 'the old snapshot still sees what it saw');
is($old->query_safe('SELECT count(*) FROM check_invariants()'), 0, 'and that is consistent');
is($old->query("SELECT payload FROM lease_next_job('n');\n\\echo :SQLSTATE"),
	'40001', 'it cannot lease a job that is long gone');
$old->quit;

is($server->sql("SELECT payload FROM lease_jobs('n', 5)"), '5003', 'the last job is there for others');
$load->drains_ok('afterwards');

done_testing();
