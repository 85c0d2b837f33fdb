# All customers together may send 1,000 messages a day, which is what the provider
# sells us; each of them may send 600. The cap is an account of its own.
plans:
  - name: provider
    rules:
      - {name: daily, limit: 1000, window: day, on_failure: closed}
  - name: customer
    rules:
      - {name: daily, limit: 600, window: day}
accounts:
  - {name: everyone, plan: provider}
  - {name: north, plan: customer, keys: [{name: main, secret: sample-north-main-key}]}
  - {name: south, plan: customer, keys: [{name: main, secret: sample-south-main-key}]}
