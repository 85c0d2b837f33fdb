# Alert rules for Quotaline. docs/running/monitoring.md says what to do about each.
groups:
  - name: quotaline
    rules:
      - alert: QuotalineDegraded
        expr: sum by (job) (rate(quotaline_degraded_checks_total[1m])) > 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Checks are being decided without Redis, so limits are not exact.

      - alert: QuotalineRedisDown
        expr: max by (job, server) (quotaline_redis_breaker_open) == 1
        for: 30s
        labels: {severity: page}
        annotations:
          summary: Redis at {{ $labels.server }} is down, silent, read-only or out of memory.

      - alert: QuotalineOverloaded
        expr: sum by (job) (rate(quotaline_decisions_total{outcome="overloaded"}[1m])) > 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Checks get 503, because more arrive than Redis can decide.

      - alert: QuotalineSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(quotaline_check_duration_seconds_bucket[5m]))) > 0.05
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: One check in a hundred takes more than 50 ms.

      - alert: QuotalineCatalogStale
        expr: max by (job) (quotaline_catalog_lag_seconds) > 30
        for: 1m
        labels: {severity: page}
        annotations:
          summary: An instance cannot read Postgres. It misses revoked keys, and saves no quotas or usage.

      - alert: QuotalineLimitsNotEnforced
        expr: sum by (job) (rate(quotaline_misconfigured_checks_total[1m])) > 0 or max by (job) (quotaline_catalog_stale_plans) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: A gateway leaves out the route or the client's address, or a plan cannot be compiled.

      - alert: QuotalineBacklogFilling
        expr: max by (job) (quotaline_usage_backlog_rows) > 250000 or max by (job) (quotaline_checkpoint_backlog_quotas) > 250000
        for: 1m
        labels: {severity: page}
        annotations:
          summary: What waits for Postgres has filled half of its buffer.

      - alert: QuotalineUsageDropped
        expr: sum by (job) (increase(quotaline_usage_dropped_total[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: Usage history misses some checks.

      - alert: QuotalineHistoryLate
        expr: max by (job) (quotaline_usage_fold_lag_seconds) > 60
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Usage is stored, but is not folded into the history in time.

      - alert: QuotalineMailFailing
        expr: sum by (job) (increase(quotaline_mail_failures_total[15m])) > 2
        labels: {severity: ticket}
        annotations:
          summary: Mail cannot be sent, so customers may be unable to sign up or sign in.
