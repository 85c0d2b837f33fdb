# An API for a language model. One check covers requests, tokens, open streams and
# money; it reserves an estimate, which is settled when the answer has been written.
plans:
  - name: team
    rules:
      - {name: requests, limit: 500, window: 1m, per: account, counts: requests}
      - {name: tokens, limit: 200000, window: 1m, algorithm: token_bucket, per: account, counts: tokens}
      - {name: streams, limit: 20, algorithm: concurrency, per: account}
      # $100 a month, in millionths. Better to refuse than to spend uncounted.
      - {name: spend, limit: 100000000, window: month, counts: usd_micros, on_failure: closed}
  - name: login # has no accounts: a check names this plan, a user and an address
    rules:
      - {name: per-user, limit: 5, window: 15m, algorithm: sliding_log, per: user, on_failure: local}
      - {name: per-address, limit: 50, window: 15m, per: ip, on_failure: local}
accounts:
  - name: example-lab
    plan: team
    billing_anchor: 2026-03-17T14:32:00Z
    keys:
      - {name: backend, secret: sample-example-lab-backend-key}
