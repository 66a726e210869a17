# A full disk gives errors and leaves nothing half-written, and work goes on once there is room.
#
# The disks are small tmpfs mounts in a namespace of this test's own.  Where the system allows none,
# a limit on the size of the server's files stands in for them.
use strict;
use warnings FATAL => 'all';

BEGIN
{
	my $unshare = 'unshare --map-current-user --keep-caps --mount';

	if (!exists $ENV{FAIRSCHED_TMPFS})
	{
		local $ENV{FAIRSCHED_TMPFS} = system("$unshare mount -t tmpfs none . 2>/dev/null") == 0;
		exec split(' ', $unshare), $^X, $0 if $ENV{FAIRSCHED_TMPFS};
	}
}

use Fairsched::Load;
use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my %disks = map { $_ => PostgreSQL::Test::Utils::tempdir } qw(tables wal);
my $tmpfs = $ENV{FAIRSCHED_TMPFS};
my $NO_ROOM = $tmpfs ? qr/No space left on device/ : qr/File too large/;

system_or_bail(qw(mount -t tmpfs -o size=32m none), $_) for $tmpfs ? values %disks : ();
END { local $? = 0; system('umount', '--lazy', $_) for $tmpfs ? values %disks : () }

my $server = Fairsched::Server->create(
	'main',
	extra => [ '--wal-segsize=1', "--waldir=$disks{wal}/wal" ],
	settings => { wal_recycle => 'off', max_wal_size => '1GB' });
$server->start;
$server->sql("CREATE TABLESPACE small LOCATION '$disks{tables}'; CREATE DATABASE app TABLESPACE small", 'postgres');
$server->sql('CREATE EXTENSION fairsched');
my $load = Fairsched::Load->new($server, recording => 1);

# Only new connections inherit a limit.  A WAL segment fits within the first and not the second.
sub fill
{
	my ($disk) = @_;
	return run_log([ 'dd', 'if=/dev/zero', "of=$disks{$disk}/ballast", 'bs=64k' ]) if $tmpfs;
	return system_or_bail('prlimit', "--pid=$server->{_pid}", '--fsize=' . ($disk eq 'tables' ? 1024 : 512) * 1024 . ':');
}

sub free
{
	my ($disk) = @_;
	return unlink "$disks{$disk}/ballast" if $tmpfs;
	system_or_bail('prlimit', "--pid=$server->{_pid}", '--fsize=unlimited:') if $server->{_pid};
	return;
}

$load->start;
is($load->stop, '', 'clients work while there is room');
$server->sql("SELECT register_node('n', max_in_flight => 1000); SELECT submit_jobs(array_fill('0'::jsonb, '{1000}'))");
$server->sql("SELECT count(*) FROM lease_jobs('n', 500)");
my $status = "SELECT ready, leased FROM queue_status WHERE queue = 'default'";

# Each fails well into its batch.
my $bulky = "(SELECT jsonb_agg(md5(i::text)) FROM generate_series(1, 200) i)";
fill('tables');
like($server->error_of("SELECT submit_jobs(array_fill($bulky, '{500}'), stream => 's')"),
	$NO_ROOM, 'a submission says that the disk is full');
like($server->error_of("SELECT complete_jobs(array_agg(lease_id), array_agg($bulky)) FROM held_leases('n')"),
	$NO_ROOM, 'so does a completion');
SKIP:
{
	skip 'a file size limit stops only the largest tables', 2 unless $tmpfs;
	like($server->error_of("SELECT lease_jobs('n', 500)"), $NO_ROOM, 'so does a lease');
	like($load->run_until_errors, $NO_ROOM, 'and so do concurrent clients');
}
is($server->sql($status), '500|500', 'the failed calls changed nothing');
$server->invariants_ok('while the disk is full');

free('tables');
is($server->sql("SELECT stream_index FROM submit_jobs('{1}', stream => 's')"), 0, 'with room, the stream has no gap');
is($server->sql("SELECT count(*) FROM held_leases('n') WHERE complete_job(lease_id)"), 500, 'the leases complete');
is($server->sql("SELECT count(*) FROM lease_jobs('n', 1000)"), 501, 'and every other job is lent');
$server->sweeps_ok('the sweeper works');

# With no room for WAL, PostgreSQL stops.
$server->sql('CHECKPOINT');
$load->start;
fill('wal');
$server->psql('app', "SELECT pg_logical_emit_message(true, 'ballast', repeat('x', 4000000))");
$load->finish;
Fairsched::Server::poll(sub { !-e $server->data_dir . '/postmaster.pid' }, 'the server to stop');
ok($server->log_contains(qr/PANIC: .*$NO_ROOM/), 'a full WAL disk stops the server');
$server->stop('immediate', fail_ok => 1);

free('wal');
$server->start;
$load->kept_accepted_ok('every result that a client saw accepted is there');
$load->drains_ok('once there is room');
$server->stop;

done_testing();
