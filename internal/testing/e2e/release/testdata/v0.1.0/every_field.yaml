# Every field of v0.1.0's config file, and the spellings that it accepts.
plans:
  - name: Every
    description: Has a rule of each kind
    max_keys: 7
    listed: true
    upgrade_url: https://example.com/upgrade
    rules:
      - &defaults {name: defaults, limit: 100, window: 1m}
      - {<<: *defaults, name: fixed, algorithm: fixed_window, per: account, counts: requests, on_failure: closed}
      - {name: sliding, limit: "10,000", window: 1 hour, algorithm: sliding_window, per: user, on_failure: local}
      - {name: log, limit: 1_000, window: 7d, algorithm: sliding_log, per: ip, counts: cost, on_failure: open}
      - {name: token, limit: 10, window: 1s, algorithm: token_bucket, burst: 50, consistency: divided}
      - {name: token-defaults, limit: 10, window: 500ms, algorithm: token_bucket, consistency: exact}
      - {name: leaky, limit: 5, window: 1s, algorithm: leaky_bucket, max_delay: 10s}
      - {name: leaky-defaults, limit: 5, window: 1s, algorithm: leaky_bucket, mode: enforce}
      - {name: slots, limit: 2, algorithm: concurrency}
      - {name: weekly, limit: 5, window: week, consistency: synced}
      - {name: daily, limit: 1000, window: day, per: key}
      - {name: monthly, limit: 1000000000000, window: month}
      - {name: tokens, limit: 50000, window: month, counts: tokens}
      - {name: tried, limit: 1, window: 366d, mode: shadow}
      - {name: closed, limit: 0, window: 1h, routes: ["POST /links", "/users/{id}", "/search/*", "DELETE /*"]}
    costs:
      - {route: "POST /links", cost: 5}
      - {route: /health, cost: 0}
  - name: public
    anonymous: true
    rules:
      - {name: hour, limit: 60, window: 1h, per: ip}
  - name: unlimited
accounts:
  - name: acme
    display_name: Acme Müller & Co.
    plan: every
    time_zone: Europe/Berlin
    billing_anchor: 2026-01-31
    suspended: false
    overrides:
      - {rule: defaults, limit: 200}
      - {rule: daily, limit: 2000, expires_at: 2099-01-01}
      - {rule: token, extra: 5, expires_at: "2099-01-01T12:00:00+09:00"}
      - {rule: tokens, extra: 500, expires_at: 2099-02-01, top_up: true}
    keys:
      - {name: main, secret: the-main-secret-of-acme, budget: 2000, expires_at: 2099-06-30}
      - {name: expired, secret: the-expired-secret-of-acme, expires_at: "2020-01-01T00:00:00Z"}
      - name: hashed # secret: the-hashed-secret-of-acme
        secret_sha256: 39ccc7e0b41464127d5e206727cae9ce64b3c8ddfe1293014b3b4e7cf745966a
      - {name: generated}
  - name: suspended
    plan: unlimited
    billing_anchor: 2026-03-15T09:30:00Z
    display_name: null
    suspended: true
    keys:
      - {name: main, secret: the-secret-of-the-suspended}
