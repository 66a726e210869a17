# Users' own views, grants and revocations survive an update, and later dumps still hold them.
#
# The measure throughout is a fresh install to which the user has done the same.
use strict;
use warnings FATAL => 'all';

use Fairsched::Sample qw(schema_of);
use Fairsched::Server;
use PostgreSQL::Test::Utils;
use Test::More;

my $server = Fairsched::Server->launch('main');
my $changes = join "\n", map { slurp_file("sql/$_.sql") } qw(user_objects user_rights_on_old_signatures);
my $old = "CREATE EXTENSION fairsched VERSION '0.1.0';";
my $update = 'ALTER EXTENSION fairsched UPDATE;';

sub database_after
{
	my ($database, @scripts) = @_;
	$server->sql("CREATE DATABASE $database");
	$server->sql("@scripts", $database);
	return $database;
}

# Sorted, since the order within a list of rights means nothing.
sub dumped_rights
{
	my ($database) = @_;
	my ($dump) = run_command([ 'pg_dump', '--schema-only', $server->connstr($database) ]);
	return [ sort grep { /^(?:GRANT|REVOKE)/ } split /\n/, $dump ];
}

$server->sql('CREATE ROLE "Deputy" IN ROLE fairsched_node; CREATE ROLE clerk; CREATE ROLE keeper');
database_after('fresh', 'CREATE EXTENSION fairsched;', $changes);
database_after('updated', $old, $changes, "SELECT 'create_queue'::regproc::oid INTO former;", $update);

is($server->sql("SELECT oid <> 'create_queue'::regproc FROM former", 'updated'), 't', 'a function was made again');
is_deeply(schema_of($server, 'updated'), schema_of($server, 'fresh'), 'every grant and revocation survives');
is_deeply(dumped_rights('updated'), dumped_rights('fresh'), 'and is dumped, without those of the extension');
ok((grep { /^GRANT .* fairsched\.create_queue\(.* TO clerk;/ } @{ dumped_rights('updated') }),
	'also on the function that was made again');

$server->sql("SET ROLE clerk; SELECT create_queue('by_clerk')", 'updated');
like($server->error_of("SET ROLE fairsched_admin; SELECT alter_queue('by_clerk')", 'updated'),
	qr/42501/, 'a revoked function stays refused');

$server->sql("SELECT submit_job('7', 'by_clerk')", 'updated');
is($server->sql('SELECT payload FROM waiting', 'updated'), '7', "a user's view shows new rows");
for my $view (split /\n/, $server->sql("SELECT viewname FROM pg_views WHERE schemaname = 'public'", 'updated'))
{
	is($server->error_of("TABLE public.$view", 'updated'), '', "$view can be read");
}

# From PostgreSQL 17 on, a role that the initial privileges name cannot be dropped.
$server->sql('DROP DATABASE fresh');
$server->sql(
	'REVOKE ALL ON SCHEMA fairsched FROM clerk;
	 REVOKE ALL ON ALL ROUTINES IN SCHEMA fairsched FROM "Deputy", clerk CASCADE;
	 REVOKE ALL ON ALL TABLES IN SCHEMA fairsched FROM "Deputy", clerk CASCADE;
	 REVOKE ALL ON ALL SEQUENCES IN SCHEMA fairsched FROM clerk', 'updated');
is($server->error_of('DROP ROLE "Deputy", clerk'), '', 'a role that has lost its rights can be dropped');

database_after('untouched', $old, $update);
is_deeply(dumped_rights('untouched'), dumped_rights('app'), 'the update leaves no grant of its own to be dumped');

my $handover = 'ALTER TABLE nodes OWNER TO keeper; ALTER VIEW node_status OWNER TO keeper;';
is_deeply(
	schema_of($server, database_after('owned', $old, $handover, $update)),
	schema_of($server, database_after('freshly_owned', 'CREATE EXTENSION fairsched;', $handover)),
	'another owner keeps its rights');

database_after('built_upon', $old, "CREATE VIEW maker AS SELECT 1 FROM create_queue('made');");
like($server->error_of($update, 'built_upon'),
	qr/2BP01.*view public\.maker depends/s, 'a view that calls a retired function stops the update');

done_testing();
