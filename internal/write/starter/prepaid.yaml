plans:
  - name: prepaid
    prepaid: true
    prices:
      - {each: 10000} # in millionths, so that it suits any currency
    rules:
      - {name: minute, limit: 60, window: 1m, per: account}
accounts:
  - {name: example, plan: prepaid, keys: [{name: first-key}]}
