# A new library over an old schema says what to run, harms nothing, and resumes once that is run.
use strict;
use warnings FATAL => 'all';

use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my ($install_path, $scripts) = Fairsched::Server::copy_installation();
my $server = Fairsched::Server->launch('main', install_path => $install_path);
my $current = $server->sql("SELECT extversion FROM pg_extension WHERE extname = 'fairsched'");

# An earlier version that differs in name only, with a lease that is overdue.
$server->create_database('up_to_date');
$server->stop_sweeping;
my $overdue = $server->lend('1ms');
append_to_file("$scripts/fairsched--$_.sql", '') for "$current--0.0.0", "0.0.0--$current";
$server->sql("ALTER EXTENSION fairsched UPDATE TO '0.0.0'");

$server->stop;
my $offset = -s $server->logfile;
$server->configure('fairsched.sweep_interval' => '50ms');
$server->start;
$server->wait_for_log(qr/not sweeping database "app".*\n.*ALTER EXTENSION fairsched UPDATE/, $offset);
$server->sweeps_ok('other databases are swept', 'up_to_date');
$server->quiet_log_ok('no worker fails', $offset);

for my $query ("SELECT submit_job('{}')", "SELECT heartbeat('$overdue')", "SELECT held_leases('$overdue')",
	'TABLE queue_status')
{
	like($server->error_of($query), qr/55000: .*version 0\.0\.0\nHINT: .*ALTER EXTENSION fairsched UPDATE/,
		"this says what to run: $query");
}
$server->command_like([ 'pg_dump', 'app' ], qr/COPY fairsched\.open_leases .*\n.*$overdue/, 'a dump still works');
is(scalar $server->log_lines(qr/not sweeping/), 1, 'the log says it once');

my $client = $server->background_psql('app', on_error_stop => 0);
my $submit = "SELECT submit_job('{}') \\gset\n\\echo :SQLSTATE";
is($client->query($submit), '55000', 'a connection is refused before the update');
$server->sql('ALTER EXTENSION fairsched UPDATE');
is($client->query($submit), '00000', 'and served after it');
$server->reclaims_ok($overdue, 'sweeping resumes without a restart');

# As when the files are installed and the schema updated, but the server is not restarted.
append_to_file("$scripts/fairsched--$current--999.sql", '');
$server->sql("ALTER EXTENSION fairsched UPDATE TO '999'");
like($server->error_of("SELECT submit_job('{}')"), qr/55000: .*\nHINT: .*restart/, 'a newer schema asks for a restart');
is($client->query($submit), '55000', 'also of a connection that was open');
$client->quit;

done_testing();
