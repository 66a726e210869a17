# A dump taken with leases open restores into a new cluster, and work goes on there.
use strict;
use warnings FATAL => 'all';

use Fairsched::Sample qw(load_sample contents_of schema_of sample_resumes_ok);
use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my $directory = PostgreSQL::Test::Utils::tempdir;
my $source = Fairsched::Server->launch('source');
load_sample($source);
my $contents = contents_of($source);
my $schema = schema_of($source);

$source->command_ok([ 'pg_dumpall', '--roles-only', "--file=$directory/roles.sql" ], 'the roles are dumped');
$source->command_ok([ 'pg_dump', "--format=$_", "--file=$directory/$_", 'app' ], "a $_ dump is taken")
  for qw(custom plain);
$source->stop;

# Its sweeper is on, and its roles get other OIDs.  The script fails to create the superuser again.
my $target = Fairsched::Server->create('target');
$target->start;
$target->worker_pid('launcher');
$target->psql('postgres', slurp_file("$directory/roles.sql"), on_error_stop => 0);

my %restores = (
	in_parallel => [ 'pg_restore', '--jobs=4', '--exit-on-error', "$directory/custom" ],
	by_psql => [ 'psql', '--no-psqlrc', '--set=ON_ERROR_STOP=1', "--file=$directory/plain" ]);

for my $database (sort keys %restores)
{
	$target->sql("CREATE DATABASE $database", 'postgres');
	$target->command_ok([ @{ $restores{$database} }, "--dbname=$database" ], "$database: the dump restores");
	is_deeply(contents_of($target, $database), $contents, "$database: every row and sequence is back");
	is_deeply(schema_of($target, $database), $schema, "$database: the schema and grants are the same");
	sample_resumes_ok($target, "restored $database", $database);
}

$target->configure(shared_preload_libraries => '');
$target->restart;
$target->sql('CREATE DATABASE unloaded', 'postgres');
$target->command_ok([ @{ $restores{in_parallel} }, '--dbname=unloaded' ], 'a restore needs no preloading');
is_deeply(contents_of($target, 'unloaded'), $contents, 'and brings every row back');

done_testing();
