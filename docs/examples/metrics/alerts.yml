# Prometheus alert rules for the metrics of prometheus-sql-exporter.yml: name this file under rule_files.
groups:
  - name: fairsched
    rules:
      - alert: FairschedBacklogOld
        expr: |
          sql_fairsched_queue{col="oldest_ready_seconds"} > 900
            unless ignoring (col) sql_fairsched_queue{col="paused"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job in queue {{ $labels.queue }} has been ready for over 15 minutes
          description: Look at fairsched.queue_status, and call fairsched.explain_lease() for a node that should take it.

      - alert: FairschedUnfair
        expr: sql_fairsched_fairness{col="unfair"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Queue {{ $labels.queue }} is not sharing its work fairly
          description: fairsched.report() shows which nodes took too much, and which were left wanting.

      - alert: FairschedProjectFailing
        expr: sql_fairsched_project{col="failing"} == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The jobs of project {{ $labels.project }} are failing in queue {{ $labels.queue }}
          description: It is lent only a few jobs at a time until some succeed. The errors are in fairsched.assignments.

      # Over a fifth of the fleet, and at least three nodes.
      - alert: FairschedManyQuarantined
        expr: |
          (sql_fairsched_health{col="nodes", health="quarantined"} >= 3)
            > ignoring (health) 0.2 * sum without (health) (sql_fairsched_health{col="nodes"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} nodes are quarantined at once"
          description: Nodes seldom break together. Look for a common cause in fairsched.events.

      # An idle database is seldom swept, so the sign is an overdue lease, not the time of the last pass.
      - alert: FairschedSweeperStalled
        expr: sql_fairsched_sweeper{col="oldest_overdue_seconds"} > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Expired leases are not being reclaimed
          description: Check fairsched.sweep_interval, max_worker_processes and the server log.

      - alert: FairschedMetricsStale
        expr: |
          time() - sql_fairsched_sweeper{col="read_at"} > 120
            or absent(sql_fairsched_sweeper{col="read_at"})
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The exporter cannot read fairsched
          description: The other alerts are blind until it can. Check the exporter's log.
