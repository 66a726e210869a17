# A database with rows in every table, for the tests that carry one elsewhere:
# through a dump, an upgrade or replication.
package Fairsched::Sample;

use strict;
use warnings FATAL => 'all';

use Exporter qw(import);
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(create_sample_roles load_sample tables_of contents_of schema_of sample_resumes_ok);

sub create_sample_roles
{
	my ($server) = @_;
	$server->sql(
		'CREATE ROLE gateway IN ROLE fairsched_node;
		 CREATE ROLE stranger IN ROLE fairsched_node;
		 CREATE ROLE science IN ROLE fairsched_submitter');
	return;
}

# Leaves the sweeper off, since it would empty some of the tables.
sub load_sample
{
	my ($server) = @_;

	$server->stop_sweeping;
	create_sample_roles($server);
	_leave_log_horizon($server);
	$server->sql(slurp_file('sql/sample.sql'));
	_leave_deferred_verdict($server);
	_leave_deferred_ending($server);

	my $contents = contents_of($server);
	is(join(' ', grep { $contents->{$_} eq '' } sort keys %$contents), '', 'the sample fills every table');
	return;
}

sub _leave_log_horizon
{
	my ($server) = @_;
	my $node = $server->lend('1h');

	$server->sql("SELECT complete_job(lease_id) FROM held_leases('$node')");
	$server->reconfigure('fairsched.retention', 0);
	$server->sql('SELECT sweep()');
	$server->reconfigure('fairsched.retention', -1);
	return;
}

# A quorum is reached while the row of its first node is locked.
sub _leave_deferred_ending
{
	my ($server) = @_;
	my $locker = $server->background_psql('app');
	my $lease = $server->sql(
		q{SELECT create_queue('returned'), submit_job('0', 'returned') \gset
		  SELECT lease_id FROM lease_next_job('second', 'returned')});

	$locker->query_safe("BEGIN; SELECT FROM job_records WHERE queue = 'returned' FOR UPDATE");
	$server->sql("SELECT release_job('$lease')");
	$locker->quit;
	return;
}

sub _leave_deferred_verdict
{
	my ($server) = @_;
	my $locker = $server->background_psql('app');

	$locker->query_safe("BEGIN; SELECT FROM nodes WHERE node_id = 'first' FOR UPDATE");
	$server->sql("SELECT complete_job(lease_id, '42') FROM lease_next_job('second', 'checked')");
	$locker->quit;
	return;
}

sub _relations
{
	my ($server, $kinds, $database) = @_;
	return split /\n/, $server->sql(
		"SELECT relname FROM pg_class
		 WHERE relnamespace = 'fairsched'::regnamespace AND relkind IN ($kinds) ORDER BY 1", $database);
}

sub tables_of
{
	my ($server, $database) = @_;
	return _relations($server, "'r'", $database);
}

# Maps each table to its rows, and each sequence to its position.
sub contents_of
{
	my ($server, $database) = @_;
	my @queries = (
		(map { "SELECT '$_', string_agg(t::text, ' ' ORDER BY t::text) FROM fairsched.$_ t;" }
			  tables_of($server, $database)),
		(map { "SELECT '$_', last_value, is_called FROM fairsched.$_;" }
			  _relations($server, "'S'", $database)));

	return { map { split /\|/, $_, 2 } split /\n/, $server->sql("@queries", $database) };
}

# Maps each object to its definition, comment and grants.
sub schema_of
{
	my ($server, $database) = @_;
	return { map { split /\|/, $_, 2 } split /\n/, $server->sql(slurp_file('sql/schema.sql'), $database) };
}

# Each step is a name, a script and its output.
my @RESUMPTION = (
	[
		'the owner completes its open leases',
		q{SET ROLE gateway;
		  SELECT count(*) FILTER (WHERE complete_job(lease_id, payload)) FROM held_leases('worker')},
		'2'
	],
	[
		'job ids continue',
		q{SELECT max(job_id) AS highest FROM jobs \gset
		  SELECT submit_job('{}') > :highest},
		't'
	],
	[
		'assignment ids continue',
		q{SELECT max(assignment_id) AS highest FROM assignments \gset
		  SELECT job_id FROM lease_next_job('worker') \gset
		  SELECT assignment_id > :highest FROM assignments WHERE job_id = :job_id AND outcome IS NULL},
		't'
	],
	[
		'a stream goes on in order',
		q{SET ROLE science;
		  SELECT stream_index FROM submit_jobs('{5}', 'render', stream => 'frames');
		  SELECT string_agg(result::text, ',') FROM results_in_order('frames')},
		"5\n0,1,2"
	],
	[
		'an idempotency key is remembered',
		q{SET ROLE science;
		  SELECT job_id FROM jobs WHERE payload = '"keyed"' \gset
		  SELECT submit_job('"keyed"', idempotency_key => 'once') = :job_id},
		't'
	],
	[
		'a pending answer counts towards its quorum',
		q{SELECT job_id, complete_job(lease_id, '43') FROM lease_next_job('second', 'checked') \gset
		  SELECT state, result FROM jobs WHERE job_id = :job_id},
		'completed|43'
	],
	[
		'usage is credited once',
		q{SELECT sweep() \gset
		  SELECT sum(jobs), sum(completed), sum(failed) FROM node_usage WHERE node_id = 'worker'},
		'5|3|1'
	],
	[
		'all usage belongs to a project',
		q{SELECT (SELECT (sum(jobs), sum(completed), sum(cost)) FROM project_usage)
		       = (SELECT (sum(jobs), sum(completed), sum(cost)) FROM node_usage)},
		't'
	]);

# Checks that work goes on from where the sample stood.
sub sample_resumes_ok
{
	my ($server, $when, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is($server->sql($_->[1], $database), $_->[2], "$when, $_->[0]") for @RESUMPTION;
	like($server->error_of("SET ROLE stranger; SELECT held_leases('worker')", $database),
		qr/42501/, "$when, another role is still refused");
	$server->start_sweeping;
	$server->sweeps_ok("$when, the sweeper works", $database);
	$server->invariants_ok($when, $database);
	return;
}

1;
