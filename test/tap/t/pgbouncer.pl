# Nothing relies on the connection: 1,000 clients share 10 through PgBouncer in transaction mode.
use strict;
use warnings FATAL => 'all';

use Fairsched::Load;
use Fairsched::Server;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $server = Fairsched::Server->launch('main');
my $load = Fairsched::Load->new($server, nodes => 1000);
my $directory = PostgreSQL::Test::Utils::tempdir_short;
my $user = $server->sql('SELECT current_user');
my $pooled = "host=$directory port=6432 dbname=app";
my @many_files = ('prlimit', '--nofile=2048:');

append_to_file("$directory/users", qq{"$user" ""\n});
append_to_file("$directory/pgbouncer.ini", <<"END");
[databases]
app = @{[ $server->connstr ]}

[pgbouncer]
listen_addr =
listen_port = 6432
listen_backlog = 1000
unix_socket_dir = $directory
auth_type = trust
auth_file = $directory/users
pool_mode = transaction
default_pool_size = 10
max_client_conn = 1010
query_wait_timeout = 0
log_connections = 0
log_disconnections = 0
END

my $pgbouncer = IPC::Run::start([ @many_files, 'pgbouncer', "$directory/pgbouncer.ini" ],
	'<', \undef, '>&', "$PostgreSQL::Test::Utils::log_path/pgbouncer.log");
END { local $? = 0; $pgbouncer->kill_kill if $pgbouncer }

Fairsched::Server::poll(sub { -S "$directory/.s.PGSQL.6432" }, 'PgBouncer to listen');

command_like([ @many_files, $load->command, '--transactions=3', $pooled ],
	qr{processed: 3000/3000}, 'every client finishes its rounds');

my ($connections, $moved, $wrong) = split /\|/, $server->sql(
	"SELECT count(DISTINCT result->'leased_in'),
	        count(*) FILTER (WHERE result->'leased_in' <> result->'completed_in'),
	        count(*) FILTER (WHERE result->'job' <> to_jsonb(job_id))
	 FROM jobs");
cmp_ok($connections, '<=', 10, 'they shared ten connections');
cmp_ok($moved, '>', 0, 'leases were completed on other connections than they were granted on');
is($wrong, 0, 'each result reached its own job');
is($server->sql('SELECT count(*), sum(in_flight) FROM nodes'), '1000|0', 'every lease was completed');
is($server->sql('SELECT sum(submitted) FROM stream_status'), 3000, 'every job was submitted once');
$load->drains_ok('behind the pooler');
$server->quiet_log_ok('the server logged no error');

done_testing();
