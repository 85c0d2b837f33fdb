# An API for language models, whose names are made up. A check names its model as a label, and
# reserves the most tokens that the answer can take. It is settled when the answer is complete.
plans:
  - name: pay-as-you-go
    prepaid: true # each check draws its price from the account's balance
    prices: &prices
      - {when: {model: wren-1},        per_million: {input_tokens: $0.10, output_tokens: $0.40}}
      - {when: {model: wren-2},        per_million: {input_tokens: $0.25, output_tokens: $1}}
      - {when: {model: wren-code},     per_million: {input_tokens: $0.30, output_tokens: $1.20}}
      - {when: {model: wren-vision},   per_million: {input_tokens: $0.50, output_tokens: $1.50}}
      - {when: {model: heron-1},       per_million: {input_tokens: $2,    output_tokens: $8}}
      - {when: {model: heron-2},       per_million: {input_tokens: $3,    output_tokens: $15}}
      - {when: {model: heron-code},    per_million: {input_tokens: $3.50, output_tokens: $14}}
      - {when: {model: heron-vision},  per_million: {input_tokens: $4,    output_tokens: $16}}
      - {when: {model: condor-1},      per_million: {input_tokens: $10,   output_tokens: $40}}
      - {when: {model: condor-2},      per_million: {input_tokens: $15,   output_tokens: $60}}
      - {when: {model: condor-code},   per_million: {input_tokens: $18,   output_tokens: $72}}
      - {when: {model: condor-vision}, per_million: {input_tokens: $20,   output_tokens: $80}}
      - {per_million: {input_tokens: $25, output_tokens: $100}} # any other model
    rules:
      # Each model is counted separately. A model that `limits` does not list gets `limit`.
      - {name: requests, counts: requests, window: 1m, per: account, by: model, limit: 10,
         limits: {wren-1:   4000, wren-2:   4000, wren-code:   2000, wren-vision:   1000,
                  heron-1:  1000, heron-2:   800, heron-code:   500, heron-vision:   300,
                  condor-1:  200, condor-2:  100, condor-code:   60, condor-vision:   30}}
      - {name: input, counts: input_tokens, window: 1m, per: account, by: model, limit: 20000,
         limits: {wren-1:  900000, wren-2:  800000, wren-code:  600000, wren-vision:  500000,
                  heron-1: 400000, heron-2: 300000, heron-code: 250000, heron-vision: 200000,
                  condor-1: 90000, condor-2: 80000, condor-code: 60000, condor-vision: 40000}}
      - {name: output, counts: output_tokens, window: 1m, per: account, by: model, limit: 4000,
         limits: {wren-1:  200000, wren-2:  160000, wren-code:  120000, wren-vision:  100000,
                  heron-1:  80000, heron-2:  60000, heron-code:  50000, heron-vision:  40000,
                  condor-1: 20000, condor-2: 16000, condor-code: 12000, condor-vision:  8000}}
      - {name: streams, algorithm: concurrency, per: account, limit: 20}
      # A key's label names its project. An account's overrides give a project its own budget.
      - {name: projects, counts: spend, window: month, by: project, limit: $500}

  - name: team # $200 of usage is included, and the bill shows the rest as overage
    prices: *prices
    rules:
      - {name: output, counts: output_tokens, window: 1m, per: account, by: model, limit: 200000}
      - {name: usage, counts: spend, window: month, included: $200, limit: $1000, on_failure: closed}

  - name: trial # its accounts have a next_plan, which ends the trial
    prices: *prices
    rules:
      - {name: free-usage, counts: spend, window: month, limit: $5, on_failure: closed}

  - name: login # has no accounts: a check names this plan, a user and an address
    rules:
      - {name: per-user, limit: 5, window: 15m, algorithm: sliding_log, per: user, on_failure: local}
      - {name: per-address, limit: 50, window: 15m, per: ip, on_failure: local}

accounts:
  - name: example-studio # gets 429 until it has a credit: see docs/guides/llm-api.md
    plan: pay-as-you-go
    overrides:
      - {rule: projects, label: chat, limit: $2000}
      - {rule: projects, label: research, limit: $50}
    keys:
      - {name: chat, secret: sample-example-studio-chat-key, labels: {project: chat}}
      - {name: notebook, secret: sample-example-studio-notebook-key, labels: {project: research}}
      - {name: evals, secret: sample-example-studio-evals-key, labels: {project: research}}
  - name: example-lab
    plan: team
    billing_anchor: 2026-03-17T14:32:00Z
    keys:
      - {name: backend, secret: sample-example-lab-backend-key}
  - name: example-newcomer
    plan: trial
    next_plan: {plan: pay-as-you-go, at: period_end}
    keys:
      - {name: first, secret: sample-example-newcomer-first-key}
