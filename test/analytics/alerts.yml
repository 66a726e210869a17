# For "promtool test rules": each alert fires for the sick series and not for the sound one.
rule_files: [../../docs/examples/metrics/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'sql_fairsched_queue{queue="stuck", col="oldest_ready_seconds"}', values: 0+60x60}
      - {series: 'sql_fairsched_queue{queue="stuck", col="paused"}', values: 0+0x60}
      - {series: 'sql_fairsched_queue{queue="paused", col="oldest_ready_seconds"}', values: 0+60x60}
      - {series: 'sql_fairsched_queue{queue="paused", col="paused"}', values: 1+0x60}
      - {series: 'sql_fairsched_fairness{queue="greedy", col="unfair"}', values: 1+0x60}
      - {series: 'sql_fairsched_fairness{queue="even", col="unfair"}', values: 0+0x60}
      - {series: 'sql_fairsched_sweeper{col="oldest_overdue_seconds"}', values: 0+0x20 0+60x40}
      - {series: 'sql_fairsched_sweeper{col="read_at"}', values: 0+60x45 2700+0x15}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="FairschedBacklogOld", queue="stuck"}', value: 1}
          - {labels: '{alertname="FairschedUnfair", queue="greedy"}', value: 1}
          - {labels: '{alertname="FairschedSweeperStalled"}', value: 1}
      - expr: count(ALERTS{alertname="FairschedMetricsStale", alertstate="firing"})
        eval_time: 55m
        exp_samples: [{labels: '{}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'sql_fairsched_project{project="broken", queue="q", col="failing"}', values: 1+0x10}
      - {series: 'sql_fairsched_project{project="sound", queue="q", col="failing"}', values: 0+0x10}
      - {series: 'sql_fairsched_project{project="sound", queue="q", col="paused"}', values: 1+0x10}
      - {series: 'sql_fairsched_health{database="struck", health="quarantined", col="nodes"}', values: 10+0x10}
      - {series: 'sql_fairsched_health{database="struck", health="healthy", col="nodes"}', values: 20+0x10}
      - {series: 'sql_fairsched_health{database="large", health="quarantined", col="nodes"}', values: 10+0x10}
      - {series: 'sql_fairsched_health{database="large", health="healthy", col="nodes"}', values: 990+0x10}
      - {series: 'sql_fairsched_health{database="small", health="quarantined", col="nodes"}', values: 1+0x10}
      - {series: 'sql_fairsched_health{database="small", health="healthy", col="nodes"}', values: 1+0x10}
      - {series: 'sql_fairsched_sweeper{col="read_at"}', values: 0+60x10}
    promql_expr_test:
      - expr: count by (alertname, project, database) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="FairschedProjectFailing", project="broken"}', value: 1}
          - {labels: '{alertname="FairschedManyQuarantined", database="struck"}', value: 1}
