"""One round of every blow to a cluster.  "make chaos-cluster" runs many."""

from cluster_chaos import ask, played


def test_no_job_is_lost_or_credited_twice():
    with played(blows=6, seed=1) as run:
        assert list(run.problems()) == []
        assert len(run.blows) == 6

        # The checks can fail.
        stream = next(iter(run.submitter.results))
        run.submitter.results[stream].reverse()
        run.submitter.acknowledged[0] = 0
        ask(run.leaves[0], "UPDATE fairsched.ended_leases SET outcome = 'cancelled'"
                           " WHERE outcome = 'completed' RETURNING 1")
        found = "\n".join(run.problems())
        for words in ("lost or doubled", "in order", "is credited 0 times", "node_usage"):
            assert words in found
