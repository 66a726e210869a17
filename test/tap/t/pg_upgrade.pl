# pg_upgrade to a later major version keeps everything, open leases included.
use strict;
use warnings FATAL => 'all';

use File::Basename qw(dirname);
use Fairsched::Sample qw(load_sample contents_of schema_of sample_resumes_ok);
use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my $new_bindir = $ENV{FAIRSCHED_UPGRADE_BINDIR}
  or plan skip_all => 'no later PostgreSQL to upgrade to: run "make test-pg18" first';

my $old = Fairsched::Server->launch('old', extra => ['--data-checksums']);
load_sample($old);
my $contents = contents_of($old);

# PostgreSQL 15.20 gives every column an option that 18.6 rejects, which stops the upgrade of any table.
$old->sql("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions::text ^@ '{pg_attver='")
  unless slurp_file("$new_bindir/pg_dump") =~ /pg_attver/;
$old->stop;

# pg_upgrade starts both servers, and a sweeper that wrote to either would corrupt the result.
$old->configure('fairsched.sweep_interval' => '50ms');
my $new = Fairsched::Server->create('new', install_path => dirname($new_bindir), extra => ['--data-checksums']);

command_ok(
	[
		"$new_bindir/pg_upgrade", '--no-sync',
		'--old-bindir' => $old->config_data('--bindir'),
		'--new-bindir' => $new_bindir,
		'--old-datadir' => $old->data_dir,
		'--new-datadir' => $new->data_dir,
		'--socketdir' => $new->host
	],
	'pg_upgrade succeeds');

# pg_upgrade keeps its logs only when it fails.
print slurp_file($_) for glob $new->data_dir . '/pg_upgrade_output.d/*/log/*';

$new->configure('fairsched.sweep_interval' => 0);
$new->start;
cmp_ok($new->pg_version->major, '>', $old->pg_version->major, 'the major version is later');
is_deeply(contents_of($new), $contents, 'every row and sequence is there');

# pg_upgrade carries definitions over as text, which the server may then print differently.
$new->create_database('fresh');
is_deeply([ sort keys %{ schema_of($new) } ], [ sort keys %{ schema_of($new, 'fresh') } ],
	'the objects are those of a fresh install');

$new->sql('CREATE DATABASE restored');
$new->command_ok([ 'sh', '-c', 'pg_dump app | psql --no-psqlrc --set=ON_ERROR_STOP=1 restored' ],
	'the upgraded database dumps and restores');
is_deeply(contents_of($new, 'restored'), $contents, 'with every row');

sample_resumes_ok($new, 'after pg_upgrade');

done_testing();
