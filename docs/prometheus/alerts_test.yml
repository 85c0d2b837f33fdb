# For `promtool test rules`: ten quiet minutes, then everything goes wrong.
rule_files: [alerts.yml]
evaluation_interval: 30s
tests:
  - interval: 30s
    input_series:
      - {series: 'quotaline_degraded_checks_total{job="q"}', values: 0x20 10+10x40}
      - {series: 'quotaline_redis_breaker_open{job="q", server="main"}', values: 0x20 1x40}
      - {series: 'quotaline_decisions_total{job="q", outcome="allowed"}', values: 0+10x61}
      - {series: 'quotaline_decisions_total{job="q", outcome="overloaded"}', values: 0x20 10+10x40}
      - {series: 'quotaline_check_duration_seconds_bucket{job="q", le="0.05"}', values: 0+10x61}
      - {series: 'quotaline_check_duration_seconds_bucket{job="q", le="0.25"}', values: 0+10x20 220+20x40}
      - {series: 'quotaline_check_duration_seconds_bucket{job="q", le="+Inf"}', values: 0+10x20 220+20x40}
      - {series: 'quotaline_catalog_lag_seconds{job="q"}', values: 0.5x20 30+30x40}
      - {series: 'quotaline_misconfigured_checks_total{job="q", kind="route_missing"}', values: 0x20 10+10x40}
      - {series: 'quotaline_usage_backlog_rows{job="q"}', values: 1000x20 500000x40}
      - {series: 'quotaline_usage_dropped_total{job="q"}', values: 0x20 10+10x40}
      - {series: 'quotaline_usage_fold_lag_seconds{job="q"}', values: 5x20 90x40}
      - {series: 'quotaline_mail_failures_total{job="q"}', values: 0x20 1+1x40}
    promql_expr_test:
      - expr: count(ALERTS)
        eval_time: 10m
        exp_samples: []
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{}', value: 10}]
