# Immediate shutdowns under load lose no accepted result and break no invariant.
use strict;
use warnings FATAL => 'all';

use Fairsched::Load;
use Fairsched::Server;
use Test::More;

my $server = Fairsched::Server->launch('main', settings => { 'fairsched.quarantine_after' => 0 });
my $load = Fairsched::Load->new($server, recording => 1);

# Leases that a crash orphans expire, so the sweeper is among what is interrupted.
$server->sql("SELECT alter_queue('load', lease_duration => '1s')");

for my $crash (1 .. 20)
{
	$load->start;
	$server->stop('immediate');
	$load->finish;
	$server->start;
	$server->invariants_ok("after crash $crash");
}

is(scalar $server->log_lines(qr/automatic recovery in progress/), 20, 'each start was a recovery');
$load->kept_accepted_ok('every result that a client saw accepted is there');
$load->drains_ok('after the crashes');
$server->sweeps_ok('the sweeper is back');

done_testing();
