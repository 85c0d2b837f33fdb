# A made-up weather API, with language models that answer questions about it.
# These secrets are public, so never expose a demo.
plans:
  - name: trial
    description: A taste of the API, with no card.
    signup: true
    max_keys: 2
    rules:
      - {name: minute, limit: 5, window: 1m, algorithm: sliding_log}
      - {name: monthly, limit: 1000, window: month}
  - name: starter
    description: For side projects and prototypes.
    listed: true
    max_keys: 5
    rules:
      - {name: minute, limit: 120, window: 1m, counts: requests}
      - {name: maps, limit: 20, window: 1m, routes: ["GET /maps/*"], counts: requests}
      - {name: monthly, limit: 3000000, window: month}
    costs:
      - {route: "GET /maps/*", cost: 5}
  - name: business
    description: For products in production.
    listed: true
    max_keys: 25
    rules:
      - {name: burst, limit: 20, window: 1s, algorithm: token_bucket, burst: 60, counts: requests}
      - {name: minute, limit: 900, window: 1m, counts: requests}
      - {name: maps, limit: 140, window: 1m, routes: ["GET /maps/*"], counts: requests}
      - {name: monthly, limit: 60000000, window: month}
      - {name: tighter, limit: 420, window: 1m, counts: requests, mode: shadow}
    costs:
      - {route: "GET /maps/*", cost: 5}
  - name: assistant
    description: Language models that explain the weather, paid for in advance.
    prepaid: true
    prices: &prices
      - {when: {model: wren}, per_million: {input_tokens: $0.25, output_tokens: $1}}
      - {when: {model: heron}, per_million: {input_tokens: $3, output_tokens: $15}}
      - {when: {model: condor}, per_million: {input_tokens: $15, output_tokens: $60}}
      - {per_million: {input_tokens: $25, output_tokens: $100}}
    rules:
      - {name: requests, counts: requests, window: 1m, per: account, by: model, limit: 10,
         limits: {wren: 200, heron: 60, condor: 20}}
      - {name: output, counts: output_tokens, window: 1m, per: account, by: model, limit: 4000,
         limits: {wren: 40000, heron: 15000, condor: 8000}}
      - {name: monthly, counts: spend, window: month, by: project, limit: $1000}
  - name: assistant-team
    description: The same models, on a monthly invoice.
    prices: *prices
    rules:
      - {name: requests, counts: requests, window: 1m, per: account, by: model, limit: 200}
      - {name: monthly, counts: spend, window: month, included: $300, limit: $2000}
  - name: assistant-trial
    description: Two weeks to try the models.
    prices: *prices
    rules:
      - {name: monthly, counts: spend, window: month, limit: $10}
  - name: public
    description: Requests without a key.
    anonymous: true
    rules:
      - {name: hour, limit: 60, window: 1h, per: ip}
accounts:
  - name: you
    display_name: Your first account
    plan: trial
    keys:
      - {name: curl, secret: demo-key-for-your-curl}
  - name: sample-airline
    display_name: Sample Airline
    external_id: cus_A1rl7Qe2
    emails: [platform@airline.example, billing@airline.example]
    plan: business
    time_zone: Europe/Berlin
    keys:
      - {name: production, secret: demo-sample-airline-production}
      - {name: staging, secret: demo-sample-airline-staging}
  - name: sample-farms
    display_name: Sample Farms
    external_id: cus_F4rm9Xk3
    emails: [maria@farms.example]
    plan: starter
    time_zone: America/Chicago
    keys:
      - {name: sensors, secret: demo-sample-farms-sensors}
      - {name: dashboard, secret: demo-sample-farms-dashboard}
      - {name: irrigation, secret: demo-sample-farms-irrigation}
      - {name: greenhouse-pilot, secret: demo-sample-farms-greenhouse-pilot}
  - name: sample-travel
    display_name: Sample Travel
    external_id: cus_T7vl2Bn8
    emails: [api@travel.example]
    plan: business
    time_zone: Asia/Tokyo
    keys:
      - {name: website, secret: demo-sample-travel-website}
      - {name: mobile, secret: demo-sample-travel-mobile}
  - name: sample-newsroom
    display_name: Sample Newsroom
    external_id: cus_N3ws5Hd1
    emails: [graphics@newsroom.example]
    plan: starter
    time_zone: Europe/London
    keys:
      - {name: widget, secret: demo-sample-newsroom-widget}
  - name: sample-studio
    display_name: Sample Studio
    external_id: cus_S8dio4Wp
    emails: [noah@studio.example]
    plan: assistant
    low_balance: $250
    overrides:
      - {rule: monthly, label: chat, limit: $3500}
      - {rule: monthly, label: research, limit: $750}
    keys:
      - {name: chat, secret: demo-sample-studio-chat, labels: {project: chat}}
      - {name: notebook, secret: demo-sample-studio-notebook, labels: {project: research}}
  - name: sample-insurer
    display_name: Sample Insurer
    external_id: cus_I2ns6Rt5
    emails: [claims-it@insurer.example]
    plan: assistant-team
    keys:
      - {name: claims, secret: demo-sample-insurer-claims}
  - name: sample-startup
    display_name: Sample Startup
    external_id: cus_S5up1Zm7
    emails: [founders@startup.example]
    plan: assistant-trial
    keys:
      - {name: prototype, secret: demo-sample-startup-prototype}
  - name: sample-cafe
    display_name: Sample Café
    external_id: cus_C6fe3Ly9
    emails: [owner@cafe.example]
    plan: starter
    keys:
      - {name: terrace, secret: demo-sample-cafe-terrace}
networks:
  - {cidr: 203.0.113.0/24, action: block, note: A scraper}
  - {cidr: 198.51.100.7, action: exempt, note: Our uptime monitor}
