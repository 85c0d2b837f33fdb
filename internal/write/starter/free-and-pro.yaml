plans:
  - name: free
    listed: true
    rules:
      - {name: minute, limit: 10, window: 1m, algorithm: sliding_log, per: account}
      - {name: monthly, limit: 1000, window: month}
  - name: pro
    listed: true
    rules:
      - {name: minute, limit: 600, window: 1m, algorithm: sliding_window, per: account}
      - {name: monthly, limit: 1000000, window: month}
accounts:
  - {name: example, plan: free, keys: [{name: first-key}]}
