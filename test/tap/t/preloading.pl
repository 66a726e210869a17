# The library without the extension is quiet, and the extension without the library says so.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use Test::More;

my $server = Fairsched::Server->create('main');
$server->start;
$server->worker_pid('launcher');

# The first sweeper that stays comes after those that looked into the other databases.
$server->create_database('app');
$server->sweeps_ok('a new extension is swept without a restart');
$server->eventually("SELECT count(*) = 0 FROM pg_stat_activity WHERE datname <> 'app'",
	'no sweeper stays in a database that lacks the extension');
is(join("\n", $server->log_lines(qr/fairsched |WARNING|ERROR|FATAL/)), '', 'and the log says nothing of it');

my $node = $server->lend('1h');
$server->configure(shared_preload_libraries => '');
$server->restart;

for my $query (
	"SELECT register_node('n')",
	"SELECT submit_job('{}')",
	"SELECT lease_next_job('$node')",
	"SELECT explain_lease('$node')",
	'SELECT sweep()',
	'TABLE queue_status')
{
	like($server->error_of($query), qr/55000: .*shared_preload_libraries.*\nHINT: .*restart/,
		"not preloaded, this says what to do: $query");
}
is($server->sql("SELECT state FROM jobs WHERE queue = '$node'"), 'leased', 'the jobs can still be read');
is($server->error_of('CREATE EXTENSION fairsched; DROP EXTENSION fairsched', 'postgres'),
	'', 'the extension can be created and dropped');

$server->configure(shared_preload_libraries => 'fairsched');
$server->restart;
is($server->sql("SELECT complete_job(lease_id) FROM held_leases('$node')"), 't', 'preloaded again, work goes on');

done_testing();
