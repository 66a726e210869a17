# A PostgreSQL::Test::Cluster that preloads fairsched, with the checks that the
# tests share.  Its methods act on the database "app" unless given another.
package Fairsched::Server;

use strict;
use warnings FATAL => 'all';
use parent 'PostgreSQL::Test::Cluster';

use Carp;
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils qw(run_command slurp_file system_or_bail);
use Test::More;
use Time::HiRes qw(sleep);

# No lease expires unless a test means it to, however slow the machine is.
# DDL that cancels autovacuum would put errors in the log.
my %DEFAULTS = (
	'shared_preload_libraries' => 'fairsched',
	'search_path' => 'public, fairsched',
	'autovacuum' => 'off',
	'log_statement' => 'none',
	'max_connections' => 30,
	'shared_buffers' => '16MB',
	'fairsched.lease_duration' => '1h',
	'fairsched.max_hold' => '200ms',
	'fairsched.max_nodes' => 2000,
	'fairsched.outage_grace' => 0,
	'fairsched.sweep_interval' => '50ms');

my $last_port = 50_000;
my $probes = 0;

# The port only names a socket in a private directory, so any will do.
sub new
{
	my ($class, $name, %options) = @_;
	return $class->SUPER::new($name, port => ++$last_port, %options);
}

# Makes a cluster.  Takes the options of init(), "settings" and "install_path".
sub create
{
	my ($class, $name, %options) = @_;
	my $self = $class->new($name, install_path => $options{install_path});

	$self->init(%options, extra => [ '--no-locale', '--encoding=UTF8', @{ $options{extra} // [] } ]);
	$self->configure(%DEFAULTS, %{ $options{settings} // {} });
	return $self;
}

# The same, started, with the extension in the database "app".
sub launch
{
	my ($class, @arguments) = @_;
	my $self = $class->create(@arguments);

	$self->start;
	$self->create_database('app');
	return $self;
}

# Copies the installation, so that a test may add scripts that no other sees.
# Returns an install_path and its directory of extensions.
sub copy_installation
{
	my $root = PostgreSQL::Test::Utils::tempdir;
	my ($paths) = run_command([qw(pg_config --bindir --sharedir --pkglibdir)]);
	my ($bindir, $sharedir, $pkglibdir) = split /\n/, $paths;

	system_or_bail('cp', '-R', '--parents', $bindir, $sharedir, $pkglibdir, $root);

	# Under the sanitizers, "postgres" is a script that names the real one.
	system_or_bail('sed', '-i', "s|$bindir/|$root$bindir/|", "$root$bindir/postgres")
	  if -e "$bindir/postgres-real";
	return (dirname("$root$bindir"), "$root$sharedir/extension");
}

sub create_database
{
	my ($self, $database) = @_;
	$self->sql("CREATE DATABASE $database", 'postgres');
	$self->sql('CREATE EXTENSION fairsched', $database);
	return;
}

# For the next start.
sub configure
{
	my ($self, %settings) = @_;
	$self->append_conf('postgresql.conf', "$_ = '$settings{$_}'") for sort keys %settings;
	return;
}

# For a running server.  Write the value as SHOW does.
sub reconfigure
{
	my ($self, $name, $value) = @_;
	$self->configure($name => $value);
	$self->reload;
	$self->await("SELECT current_setting('$name') = '$value'", 'postgres');
	return;
}

sub sql
{
	my ($self, $query, $database) = @_;
	return $self->safe_psql($database // 'app', $query);
}

# What a query writes to standard error, with the SQLSTATE.
sub error_of
{
	my ($self, $query, $database) = @_;
	my (undef, undef, $error) = $self->psql($database // 'app', "\\set VERBOSITY verbose\n$query");
	return $error;
}

# For a step of the scenario: dies unless the query comes to return true.
sub await
{
	my ($self, $query, $database) = @_;
	$self->poll_query_until($database // 'app', $query) or croak "timed out waiting for: $query";
	return;
}

# The same for a condition that no query can see.
sub poll
{
	my ($condition, $what) = @_;
	for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return if $condition->();
		sleep 0.1;
	}
	croak "timed out waiting for $what";
}

sub eventually
{
	my ($self, $query, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($self->poll_query_until($database // 'app', $query), $name);
}

sub log_lines
{
	my ($self, $pattern, $offset) = @_;
	return grep { /$pattern/ } split /\n/, slurp_file($self->logfile, $offset);
}

# Waits for the launcher, or a database's sweeper, and returns its pid.
sub worker_pid
{
	my ($self, $kind, $database) = @_;
	my $query = "SELECT max(pid) FROM pg_stat_activity WHERE backend_type = 'fairsched $kind'"
	  . (defined $database ? " AND datname = '$database'" : '');

	$self->await("SELECT ($query) IS NOT NULL", 'postgres');
	return $self->sql($query, 'postgres') || $self->worker_pid($kind, $database);
}

sub stop_sweeping
{
	my ($self) = @_;
	$self->reconfigure('fairsched.sweep_interval', 0);
	$self->await("SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'fairsched sweeper'",
		'postgres');
	return;
}

sub start_sweeping
{
	my ($self) = @_;
	$self->reconfigure('fairsched.sweep_interval', '50ms');
	return;
}

# Has a new node lease the only job of a new queue.  Returns the name that both have.
sub lend
{
	my ($self, $duration, $database) = @_;
	my $name = 'probe' . ++$probes;

	# A released sample brings the names of the run that made it.
	$name = 'probe' . ++$probes while $self->sql("SELECT 1 FROM queues WHERE queue = '$name'", $database);
	$self->sql(
		qq{
		SELECT create_queue('$name', lease_duration => '$duration'), register_node('$name');
		SELECT submit_job('{}', '$name');
		SELECT lease_id FROM lease_next_job('$name', '$name') \\gset}, $database);
	return $name;
}

sub reclaims_ok
{
	my ($self, $node, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return $self->eventually("SELECT outcome = 'expired' FROM assignments WHERE node_id = '$node'",
		$name, $database);
}

sub sweeps_ok
{
	my ($self, $name, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return $self->reclaims_ok($self->lend('1ms', $database), $name, $database);
}

sub invariants_ok
{
	my ($self, $when, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is($self->sql('SELECT * FROM check_invariants() LIMIT 10', $database),
		'', "the invariants hold $when");
}

# Stopping pgbench cuts its connections, which is no fault of the server's.
sub quiet_log_ok
{
	my ($self, $name, $offset) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my @complaints = $self->log_lines(qr/\b(WARNING|ERROR|FATAL|PANIC):(?!  connection to client lost)/, $offset);
	return is(join("\n", @complaints), '', $name);
}

1;
