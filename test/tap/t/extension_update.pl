# ALTER EXTENSION UPDATE turns each released version into what a fresh install is.
#
# released/VERSION/ holds that version's install script and its sample.sql: see docs/upgrading.md.
# A made-up version is updated too, with each step left out in turn, to prove the comparison.
use strict;
use warnings FATAL => 'all';

use File::Basename qw(basename);
use Fairsched::Sample qw(load_sample contents_of schema_of sample_resumes_ok);
use Fairsched::Server;
use List::Util qw(uniq);
use PostgreSQL::Test::Utils;
use Test::More;

# Each has a name, what makes the made-up version differ, and the step that mends it.
my @STEPS = (
	[ 'a column', 'ALTER TABLE nodes ADD obsolete text', 'ALTER TABLE nodes DROP obsolete' ],
	[ 'a default', 'ALTER TABLE nodes ALTER strikes SET DEFAULT 0', 'ALTER TABLE nodes ALTER strikes DROP DEFAULT' ],
	[ 'an index', 'CREATE INDEX obsolete ON nodes (account)', 'DROP INDEX obsolete' ],
	[ 'a constraint', 'ALTER TABLE nodes ADD CONSTRAINT c CHECK (true)', 'ALTER TABLE nodes DROP CONSTRAINT c' ],
	[ 'a storage option', 'ALTER TABLE queues SET (fillfactor = 10)', 'ALTER TABLE queues RESET (fillfactor)' ],
	[ 'a sequence', 'ALTER SEQUENCE event_ids CYCLE', 'ALTER SEQUENCE event_ids NO CYCLE' ],
	[ 'a function', 'ALTER FUNCTION sweep STABLE', 'ALTER FUNCTION sweep VOLATILE' ],
	[ 'a view', 'ALTER VIEW node_status RENAME health TO state', 'ALTER VIEW node_status RENAME state TO health' ],
	[ 'a comment', "COMMENT ON INDEX nodes_pkey IS 'obsolete'", 'COMMENT ON INDEX nodes_pkey IS NULL' ],
	[ 'a grant', 'REVOKE SELECT ON events FROM fairsched_analyst', 'GRANT SELECT ON events TO fairsched_analyst' ],
	[ 'a revocation', 'GRANT ALL ON FUNCTION drop_queue TO PUBLIC', 'REVOKE ALL ON FUNCTION drop_queue FROM PUBLIC' ],
	[ 'membership', 'ALTER EXTENSION fairsched DROP VIEW jobs', 'ALTER EXTENSION fairsched ADD VIEW jobs' ],
	[
		'a trigger',
		'ALTER TABLE queues ENABLE TRIGGER queues_changed',
		'ALTER TABLE queues ENABLE ALWAYS TRIGGER queues_changed'
	],
	[
		'a dump mark',
		"SELECT pg_extension_config_dump('streams', 'WHERE false')",
		"SELECT pg_extension_config_dump('streams', '')"
	]);

my ($install_path, $scripts) = Fairsched::Server::copy_installation();
my $server = Fairsched::Server->launch('main', install_path => $install_path);
my $current = $server->sql("SELECT extversion FROM pg_extension WHERE extname = 'fairsched'");

# Kept with the logs, for when this version is released.
my $current_sample = "$PostgreSQL::Test::Utils::log_path/sample.sql";
load_sample($server);
$server->command_ok([ 'pg_dump', '--data-only', '--column-inserts', "--file=$current_sample", 'app' ],
	'the sample is dumped');

sub install
{
	my ($database, $version, $sample) = @_;

	$server->sql("CREATE DATABASE $database");
	$server->sql("CREATE EXTENSION fairsched VERSION '$version';\n" . slurp_file($sample), $database);
	return $database;
}

sub state_of
{
	my ($database) = @_;
	return { %{ schema_of($server, $database) }, %{ contents_of($server, $database) } };
}

sub updates_ok
{
	my ($version, $sample) = @_;
	my $suffix = $version =~ s/\W/_/gr;

	$server->stop_sweeping;
	my $fresh = install("fresh_$suffix", $current, $sample);
	my $updated = install("updated_$suffix", $version, $sample);
	$server->sql('ALTER EXTENSION fairsched UPDATE', $updated);
	is_deeply(state_of($updated), state_of($fresh), "updated from $version, schema and data are as if fresh");
	sample_resumes_ok($server, "updated from $version", $updated);
	return;
}

sub write_script
{
	my ($versions, @statements) = @_;

	unlink "$scripts/fairsched--$versions.sql";
	append_to_file("$scripts/fairsched--$versions.sql", join ";\n", @statements);
	return;
}

# What differs from $expected after an update of the made-up version by these statements.
sub differences_after
{
	my ($expected, @statements) = @_;

	write_script("0.0.0--$current", @statements);
	$server->sql('CREATE DATABASE attempt TEMPLATE made_up');
	$server->sql('ALTER EXTENSION fairsched UPDATE', 'attempt');
	my $found = state_of('attempt');
	$server->sql('DROP DATABASE attempt');
	return grep { ($found->{$_} // '') ne ($expected->{$_} // '') } uniq sort keys %$found, keys %$expected;
}

my @mending = map { $_->[2] } @STEPS;
my $expected = state_of('app');
write_script('0.0.0', slurp_file("$scripts/fairsched--$current.sql"), map { $_->[1] } @STEPS);
install('made_up', '0.0.0', $current_sample);

is_deeply([ differences_after($expected, @mending) ], [], 'a complete script leaves no difference');
for my $step (@STEPS)
{
	my @differences = differences_after($expected, grep { $_ ne $step->[2] } @mending);
	ok(scalar @differences, "a script that forgets $step->[0] is caught: " . join ', ', @differences);
}
is_deeply([ differences_after($expected, @mending, 'UPDATE nodes SET reputation = 50') ],
	['nodes'], 'so is one that damages data');

write_script("0.0.0--$current", @mending);
updates_ok('0.0.0', $current_sample);

for my $version (map { basename $_ } glob 'released/*')
{
	my $script = "fairsched--$version.sql";

	if ($version eq $current)
	{
		ok(slurp_file("released/$version/$script") eq slurp_file("$scripts/$script"),
			"the schema of $version has not changed since its release");
		next;
	}
	updates_ok($version, "released/$version/sample.sql");
}

done_testing();
