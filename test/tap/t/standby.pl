# A standby can be read, refuses writes, and takes over when it is promoted.
use strict;
use warnings FATAL => 'all';

use Fairsched::Sample qw(load_sample contents_of sample_resumes_ok);
use Fairsched::Server;
use Test::More;

my $primary = Fairsched::Server->launch('primary', allows_streaming => 1);
$primary->backup('base');
my $standby = Fairsched::Server->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->configure('fairsched.outage_grace' => '1h');
$standby->start;

load_sample($primary);
my $overdue = $primary->lend('1ms');
$primary->sql("SELECT create_queue('lagging'); SELECT submit_jobs(array_fill('0'::jsonb, '{50}'), 'lagging');
	SELECT register_node('eager', max_in_flight => 100); SELECT alter_project('climate', owner => 'fairsched_admin')");
$primary->wait_for_catchup($standby);
is_deeply([ @{ contents_of($standby) }{qw(nodes open_leases)} ], [ @{ contents_of($primary) }{qw(nodes open_leases)} ],
	'the standby has the nodes and leases');

for my $view (split /\n/, $standby->sql("SELECT viewname FROM pg_views WHERE schemaname = 'fairsched'"))
{
	is($standby->sql("SELECT count(v::text) > 0 FROM $view v"), 't', "the standby shows $view");
}
for my $query (
	"SELECT * FROM held_leases('worker')",
	"SELECT * FROM results_in_order('frames')",
	"SELECT * FROM await_results('frames')",
	"SELECT count(*) FROM await_results('frames', 1, wait => '10ms')",
	"SELECT would_lease, reason FROM explain_lease('worker')",
	"SELECT sum(jobs) FROM distribution_between(now() - interval '1 day')",
	"SELECT report() LIKE '%</html>%'",
	'SELECT count(*) FROM check_invariants()')
{
	is($standby->sql($query), $primary->sql($query), "it answers as the primary does: $query");
}

my $lease = $primary->sql("SELECT quote_literal(lease_id) FROM held_leases('worker') LIMIT 1");
for my $call (
	"register_node('n')", "lease_next_job('worker')", "lease_jobs('worker', 2)", "heartbeat('worker')",
	"complete_job($lease)", "complete_jobs(ARRAY[${lease}::uuid])", "fail_job($lease)", "release_job($lease)",
	"save_progress($lease)",
	"drain_node('worker')", "submit_job('1')", "submit_jobs('{1}')", 'cancel_job(2)', 'retry_job(2)',
	'reject_result(2)', "close_stream('frames')", "trim_stream('frames', 1)", "drop_stream('frames')",
	'alter_job(2)', "cancel_stream('frames')", "retry_stream('frames')",
	"create_queue('q')", "alter_queue('render', quorum => 2)", "pause_queue('render')", "resume_queue('render')",
	"drop_queue('render')", "alter_node('worker', 2)", "disable_node('worker')", "enable_node('worker')",
	"remove_node('worker')", 'sweep()')
{
	like($standby->error_of("SELECT $call"), qr/ERROR:  25006/, 'it refuses ' . $call =~ s/\(.*//r);
}

my $explain = "SELECT reason FROM explain_lease('worker', 'render')";
my $reader = $standby->background_psql('app');
is($reader->query_safe($explain), 'ready', 'a connection to the standby reads a queue');
$primary->sql("SELECT pause_queue('render')");
$primary->wait_for_catchup($standby);
is($reader->query_safe($explain), 'paused', 'and sees the primary change it');

# The standby never hears of these leases, nor of the jobs that half of them are for.
$standby->reconfigure(primary_conninfo => '');
$standby->await('SELECT count(*) = 0 FROM pg_stat_wal_receiver');
my $lease_all = "SELECT count(*) FROM submit_jobs(array_fill('1'::jsonb, '{50}'), 'lagging') \\gset
	SELECT lease_id FROM lease_jobs('eager', 100, '{lagging}')";
my @lost = split /\n/, $primary->sql($lease_all);
$primary->stop('immediate');
$standby->promote;

$standby->await('SELECT last_sweep_at IS NOT NULL FROM sweeper_status');
is($standby->sql("SELECT deadline > now() FROM held_leases('$overdue')"), 't', 'promotion gives open leases grace');

my @granted = split /\n/, $reader->query_safe($lease_all);
$reader->quit;
my %distinct = map { $_ => 1 } @lost, @granted;
is(scalar @granted, 100, 'a connection from before the promotion leases the lost jobs again');
is(scalar keys %distinct, 200, 'no lease id repeats');
is($standby->sql("SELECT count(*) FILTER (WHERE accepted) FROM complete_jobs('{" . join(',', @lost) . "}')"),
	0, 'no result is accepted for a lost lease');

sample_resumes_ok($standby, 'after promotion');

done_testing();
