# pgbench as a fleet that submits, leases and completes jobs in the queue "load".
package Fairsched::Load;

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

# With "recording", the clients note in a file each result that was accepted.
sub new
{
	my ($class, $server, %options) = @_;
	my $self = bless {
		server => $server,
		nodes => 3,
		recording => 0,
		record => $server->basedir . '/accepted',
		%options
	}, $class;

	append_to_file($self->{record}, '');
	$server->sql(
		"SELECT create_queue('load');
		 SELECT register_node('load' || i, max_in_flight => 100) FROM generate_series(0, $self->{nodes} - 1) i");
	return $self;
}

# Lacks only the length of the run and the database.
sub command
{
	my ($self) = @_;
	return ('pgbench', '--no-vacuum', '--file=sql/load.pgbench', "--client=$self->{nodes}",
		map { "--define=$_=$self->{$_}" } qw(nodes recording record));
}

sub _spawn
{
	my ($self) = @_;

	$self->{errors} = '';
	$self->{run} = IPC::Run::start([ $self->command, '--time=600', $self->{server}->connstr('app') ],
		'<', \undef, '>', \my $summary, '2>', \$self->{errors});
	return;
}

# Returns once results are coming in.
sub start
{
	my ($self) = @_;
	$self->_spawn;
	$self->await_progress;
	return;
}

sub run_until_errors
{
	my ($self) = @_;
	$self->_spawn;
	return $self->finish;
}

sub await_progress
{
	my ($self) = @_;
	my $completed = "SELECT count(*) FROM assignments WHERE queue = 'load' AND outcome = 'completed'";

	$self->{server}->await("SELECT ($completed) >= 10 + " . $self->{server}->sql($completed));
	return;
}

# Both return what pgbench complained of.  This one waits until every client has met an error.
sub finish
{
	my ($self) = @_;
	$self->{run}->finish;
	return $self->{errors};
}

sub stop
{
	my ($self) = @_;
	$self->{run}->signal('TERM');
	$self->finish;
	$self->{server}->await("SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'pgbench'");
	return $self->{errors};
}

sub kept_accepted_ok
{
	my ($self, $name) = @_;
	my @jobs = split /\n/, slurp_file($self->{record});
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		$self->{server}->sql(
			"SELECT count(*) FROM jobs WHERE state = 'completed' AND result->'job' = to_jsonb(job_id)
			 AND job_id IN (" . join(',', @jobs) . ')'),
		scalar @jobs,
		$name);
}

# Has the nodes do what is left, then checks the log and the usage against the jobs.
sub drains_ok
{
	my ($self, $when) = @_;
	my $server = $self->{server};
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$server->eventually(
		q{SELECT count(complete_job(lease_id)) FROM nodes, held_leases(node_id) WHERE node_id ^@ 'load' \gset
		  SELECT count(complete_job(lease_id)) FROM nodes, lease_jobs(node_id, 100, '{load}')
		  WHERE node_id ^@ 'load' \gset
		  SELECT bool_and(state = 'completed') FROM jobs WHERE queue = 'load'},
		"every job completes $when");

	my $jobs = $server->sql("SELECT count(*) FROM jobs WHERE queue = 'load'");
	is( $server->sql(
			"SELECT count(*), count(DISTINCT job_id), (SELECT sum(completed) FROM node_usage WHERE queue = 'load')
			 FROM assignments WHERE queue = 'load' AND outcome = 'completed'"),
		"$jobs|$jobs|$jobs",
		"each is accepted and credited once $when");
	$server->invariants_ok($when);
	return;
}

1;
