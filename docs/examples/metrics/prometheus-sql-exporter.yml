# For Debian's prometheus-sql-exporter: copy to /etc/prometheus-sql-exporter.yml.
#
# The role needs fairsched_analyst and nothing else. Each query becomes a gauge
# called sql_<name>, whose label "col" names the column.
jobs:
  - name: fairsched
    interval: 15s
    connections: &database
      - postgres://fairsched_metrics@/postgres?host=/var/run/postgresql&sslmode=disable
    queries:
      - name: fairsched_queue
        help: The backlog of each queue
        labels: [queue]
        values: [paused, ready, scheduled, leased, oldest_ready_seconds, nodes_waiting]
        query: |
          SELECT queue, paused::integer, ready, scheduled, leased, nodes_waiting,
                 COALESCE(date_part('epoch', oldest_ready_age), 0) AS oldest_ready_seconds
          FROM fairsched.queue_status

      - name: fairsched_project
        help: The backlog of each project in each queue
        labels: [project, queue]
        values: [share, paused, failing, ready, running]
        query: |
          SELECT project, queue, share, paused::integer, failing::integer, ready, running
          FROM fairsched.project_status

      # The exporter repeats its last answer when a query fails, which read_at gives away.
      - name: fairsched_sweeper
        help: Whether expired leases are being reclaimed
        values: [overdue_leases, oldest_overdue_seconds, read_at]
        query: |
          SELECT overdue_leases,
                 COALESCE(date_part('epoch', oldest_overdue_age), 0) AS oldest_overdue_seconds,
                 date_part('epoch', clock_timestamp()) AS read_at
          FROM fairsched.sweeper_status

  # These read every node, or the last hour's leases, which takes seconds in a large fleet.
  - name: fairsched_fleet
    interval: 5m
    connections: *database
    queries:
      - name: fairsched_health
        help: Nodes in each state of health
        labels: [health]
        values: [nodes]
        query: |
          SELECT health, count(node_id) AS nodes
          FROM unnest('{healthy, probation, unhealthy, draining, quarantined, unapproved, disabled}'::text[]) health
          LEFT JOIN fairsched.node_status USING (health)
          GROUP BY health

      # The exporter takes an answer without rows for a failure, so the default project always has one.
      - name: fairsched_project_time
        help: The node time that each project got in the last hour, and what it was due
        labels: [project, queue]
        values: [jobs, node_seconds, share, fair_share]
        query: |
          SELECT project, queue, COALESCE(jobs, 0) AS jobs, COALESCE(node_seconds, 0) AS node_seconds,
                 COALESCE(share, 0) AS share, COALESCE(fair_share, 'NaN') AS fair_share
          FROM (VALUES ('default', 'default')) always (project, queue)
          FULL JOIN fairsched.project_distribution USING (project, queue)

      # An idle queue keeps its row, so that an old verdict does not linger.
      - name: fairsched_fairness
        help: How fairly each queue shared its work in the last hour
        labels: [queue]
        values: [nodes, jobs, jain_index, jain_by_weight, gini, concentration, top_node_share, starved_nodes,
                 unfair, concentrated]
        query: |
          SELECT queue, COALESCE(nodes, 0) AS nodes, COALESCE(jobs, 0) AS jobs,
                 COALESCE(jain_index, 'NaN') AS jain_index, COALESCE(gini, 'NaN') AS gini,
                 COALESCE(jain_by_weight, 'NaN') AS jain_by_weight, COALESCE(concentration, 'NaN') AS concentration,
                 COALESCE(top_node_share, 0) AS top_node_share, COALESCE(starved_nodes, 0) AS starved_nodes,
                 (verdict IS NOT DISTINCT FROM 'unfair')::integer AS unfair,
                 (verdict IS NOT DISTINCT FROM 'concentrated')::integer AS concentrated
          FROM (SELECT queue FROM fairsched.queues UNION SELECT 'default') queues
          LEFT JOIN fairsched.fairness_summary USING (queue)
