plans:
  - name: tokens
    rules:
      - {name: requests, limit: 60, window: 1m, counts: requests, per: account}
      - {name: tokens, limit: 10000, window: 1m, counts: tokens, per: account}
      - {name: monthly, limit: 5000000, window: month, counts: tokens}
accounts:
  - {name: example, plan: tokens, keys: [{name: first-key}]}
