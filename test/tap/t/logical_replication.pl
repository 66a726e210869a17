# A logical subscriber gets every change to the tables, and can take over.
use strict;
use warnings FATAL => 'all';

use Fairsched::Load;
use Fairsched::Sample qw(create_sample_roles load_sample tables_of contents_of sample_resumes_ok);
use Fairsched::Server;
use Test::More;

my $publisher = Fairsched::Server->launch('publisher', allows_streaming => 'logical');
my $subscriber = Fairsched::Server->launch('subscriber',
	settings => { 'fairsched.sweep_interval' => 0, wal_retrieve_retry_interval => '10ms' });

# The roles get other OIDs than the publisher's.
$subscriber->sql('CREATE ROLE earlier');
create_sample_roles($subscriber);
load_sample($publisher);

$publisher->sql('CREATE PUBLICATION fairsched FOR TABLES IN SCHEMA fairsched');
$subscriber->sql("CREATE SUBSCRIPTION fairsched CONNECTION \$\$@{[ $publisher->connstr('app') ]}\$\$ PUBLICATION fairsched");
$subscriber->wait_for_subscription_sync($publisher, 'fairsched', 'app');

sub replicated_ok
{
	my ($name) = @_;
	my @tables = tables_of($publisher);

	$publisher->wait_for_catchup('fairsched');
	return is_deeply({ %{ contents_of($subscriber) }{@tables} }, { %{ contents_of($publisher) }{@tables} }, $name);
}

replicated_ok('the first copy is complete');

my $explain = "SELECT reason FROM explain_lease('worker', 'render')";
my $reader = $subscriber->background_psql('app');
is($reader->query_safe($explain), 'ready', 'a connection to the subscriber reads a queue');

# The sweeper, the clients and these calls insert, update and delete.
my $load = Fairsched::Load->new($publisher);
$publisher->start_sweeping;
$load->start;
$publisher->sweeps_ok('the publisher sweeps');
$publisher->sql("SELECT pause_queue('render'), remove_node('@{[ $publisher->lend('1h') ]}'); SELECT heartbeat('worker')");
$subscriber->invariants_ok('on the subscriber while changes arrive');
is($load->stop, '', 'clients of the publisher meet no error');
$publisher->sql("SELECT drop_stream('load0')");
$publisher->stop_sweeping;

replicated_ok('every change arrives');
is($reader->query_safe($explain), 'paused', 'that connection sees the queue change');
$reader->quit;
$subscriber->quiet_log_ok('none conflicts');

# In binary, an owner arrives as the publisher's OID.
$subscriber->sql('ALTER SUBSCRIPTION fairsched SET (binary = true)');
is($subscriber->sql('SELECT * FROM check_invariants()'),
	'binary subscription garbles owners|subscription fairsched', 'a binary subscription is reported');

# Logical replication leaves sequences behind.
$subscriber->sql('DROP SUBSCRIPTION fairsched');
$subscriber->sql(
	$publisher->sql(
		q{SELECT format('SELECT setval(%L, %s);', 'fairsched.' || sequencename, last_value)
		  FROM pg_sequences WHERE schemaname = 'fairsched' AND last_value IS NOT NULL}));
sample_resumes_ok($subscriber, 'after the switch');

done_testing();
