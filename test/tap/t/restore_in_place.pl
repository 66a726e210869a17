# pg_restore --clean replaces an extension that has a sweeper, which must not act on the half-loaded tables.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my $server = Fairsched::Server->launch('main');
my $directory = PostgreSQL::Test::Utils::tempdir;
my $dump = "$directory/dump";

sub restore
{
	my ($contents, $name, @options) = @_;

	unlink "$directory/contents";
	append_to_file("$directory/contents", join "\n", @$contents);
	$server->command_ok(
		[ 'pg_restore', '--single-transaction', "--use-list=$directory/contents", '--dbname=app', @options, $dump ],
		$name);
	return;
}

# The dump holds a dependant that the sweeper has yet to look at.
$server->stop_sweeping;
$server->sql(q{SELECT submit_job('"dependant"', after_jobs => ARRAY[submit_job('"dependency"')])});
$server->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'app' ], 'a dump is taken');
$server->create_database('other');
$server->start_sweeping;

my @contents = split /\n/, (run_command([ 'pg_restore', '--list', $dump ]))[0];
my $jobs = qr/TABLE DATA fairsched job_records/;

sub restore_all_but_jobs
{
	my ($when) = @_;

	$server->lend('1h');
	$server->await('SELECT last_sweep_at IS NOT NULL FROM sweeper_status');
	my $sweeper = $server->worker_pid('sweeper', 'app');
	restore([ grep { !/$jobs/ } @contents ], "all but the jobs are restored $when", '--clean');

	# The launcher serves the most neglected database first.
	$server->await("SELECT NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $sweeper)");
	$server->sweeps_ok('another database is swept meanwhile', 'other') for 1 .. 2;
	is($server->sql('SELECT kind FROM dependency_steps'), 'examine', 'and this one is left alone');
	return;
}

restore_all_but_jobs('over a busy database');
restore([ grep { /$jobs/ } @contents ], 'the jobs are restored');
$server->invariants_ok('after the restore');
$server->sql("SELECT register_node('n'); SELECT complete_job(lease_id) FROM lease_next_job('n'); SELECT sweep()");
$server->eventually(q{SELECT state = 'ready' FROM jobs WHERE payload = '"dependant"'}, 'the dependant is released');
$server->sweeps_ok('and the first calls have brought a sweeper');

$server->lend('1s');
$server->sql("BEGIN; DROP EXTENSION fairsched; CREATE EXTENSION fairsched; SELECT register_node('n'); ROLLBACK");
$server->eventually('SELECT count(*) = 0 FROM open_leases', 'a replacement that rolls back keeps no sweeper away');
$server->quiet_log_ok('no worker complained');

# Each large value uses up an OID, so after years the next extension's may seem to be the older.
$server->stop;
system_or_bail('pg_resetwal', '--next-oid=3000000000', $server->data_dir);
$server->start;
restore_all_but_jobs('when the OIDs are half used up');

done_testing();
