# A made-up weather API. These secrets are public, so never expose a demo.
plans:
  - name: trial
    description: A taste of the API, with no card.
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
    plan: business
    time_zone: Europe/Berlin
    keys:
      - {name: production, secret: demo-sample-airline-production}
      - {name: staging, secret: demo-sample-airline-staging}
  - name: sample-farms
    display_name: Sample Farms
    plan: starter
    time_zone: America/Chicago
    keys:
      - {name: sensors, secret: demo-sample-farms-sensors}
  - name: sample-travel
    display_name: Sample Travel
    plan: business
    time_zone: Asia/Tokyo
    keys:
      - {name: website, secret: demo-sample-travel-website}
      - {name: mobile, secret: demo-sample-travel-mobile}
  - name: sample-newsroom
    display_name: Sample Newsroom
    plan: starter
    time_zone: Europe/London
    keys:
      - {name: widget, secret: demo-sample-newsroom-widget}
