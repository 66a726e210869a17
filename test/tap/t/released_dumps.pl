# A dump of a released version restores into the newest, and work goes on there.
#
# The source is that version's own script, with rows that its own library wrote.
use strict;
use warnings FATAL => 'all';

use File::Basename qw(basename);
use Fairsched::Sample qw(create_sample_roles contents_of schema_of sample_resumes_ok);
use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my $directory = PostgreSQL::Test::Utils::tempdir;
my $server = Fairsched::Server->launch('main');
create_sample_roles($server);
$server->sql('CREATE ROLE "Deputy" IN ROLE fairsched_node; CREATE ROLE clerk');

sub state_of
{
	my ($database) = @_;
	return { %{ schema_of($server, $database) }, %{ contents_of($server, $database) } };
}

# Dumps a database of this version to "$directory/$name".  Returns what an update makes of it.
sub dump_of
{
	my ($name, $version, @files) = @_;

	$server->stop_sweeping;
	$server->sql("CREATE DATABASE $name");
	$server->sql("CREATE EXTENSION fairsched VERSION '$version'", $name);
	$server->sql(slurp_file($_), $name) for "released/$version/sample.sql", @files;
	$server->command_ok([ 'pg_dump', '--format=custom', "--file=$directory/$name", $name ], "$name is dumped");
	$server->sql('ALTER EXTENSION fairsched UPDATE', $name);
	return state_of($name);
}

sub restores_ok
{
	my ($database, $name, @options) = @_;
	return $server->command_ok([ 'pg_restore', '--exit-on-error', @options, "--dbname=$database", "$directory/$name" ],
		"$database: the dump restores");
}

for my $version (map { basename $_ } glob 'released/*')
{
	my $name = "version_$version" =~ s/\W/_/gr;
	my $expected = dump_of($name, $version, 'sql/user_objects.sql');

	for my $jobs (1, 4)
	{
		my $database = "${name}_in_$jobs";

		$server->stop_sweeping;
		$server->sql("CREATE DATABASE $database");
		restores_ok($database, $name, "--jobs=$jobs");
		is_deeply(state_of($database), $expected, "$database: rows, schema and rights are as after an update");
		sample_resumes_ok($server, "restored as $database", $database);
	}
}

# The way that docs/upgrading.md gives for a dump that names an old signature.
my $expected = dump_of('granted', '0.1.0', map { "sql/$_.sql" } qw(user_objects user_rights_on_old_signatures));
my ($list) = run_command([ 'pg_restore', '--list', "$directory/granted" ]);
append_to_file("$directory/list", join "\n", grep { !/ SCHEMA - fairsched / } split /\n/, $list);

$server->sql('CREATE DATABASE by_steps');
$server->sql("CREATE EXTENSION fairsched VERSION '0.1.0'", 'by_steps');
restores_ok('by_steps', 'granted', "--use-list=$directory/list");
$server->sql('ALTER EXTENSION fairsched UPDATE', 'by_steps');
is_deeply(state_of('by_steps'), $expected, 'by_steps: nothing is missing, not even the rights on old signatures');
sample_resumes_ok($server, 'restored by steps', 'by_steps');

done_testing();
