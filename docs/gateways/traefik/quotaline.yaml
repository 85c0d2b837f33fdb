# The dynamic configuration. ForwardAuth waits a fixed 30 s, so keep every
# max_delay below that.
http:
  routers:
    # An API: every request needs a key, and is limited by its account's plan.
    api: {entryPoints: [api], rule: "PathPrefix(`/`)", middlewares: [by-key], service: api}
    # The edge: no keys, and each address is limited by the plan named "edge".
    edge: {entryPoints: [edge], rule: "PathPrefix(`/`)", middlewares: [by-address], service: site}

  middlewares:
    by-key:
      forwardAuth: &check
        address: http://127.0.0.1:8080/check
        # The route and the address are then Traefik's word, never the client's.
        trustForwardHeader: false
        authRequestHeaders: [X-API-Key, Authorization]
        # These replace whatever the client sent.
        authResponseHeaders: [X-Quotaline-Account, X-Quotaline-Plan, X-Quotaline-Key]
    by-address:
      forwardAuth:
        <<: *check
        address: http://127.0.0.1:8080/check/ip/edge

  services:
    api:
      loadBalancer:
        servers: [{url: "http://127.0.0.1:3000"}]
    site:
      loadBalancer:
        servers: [{url: "http://127.0.0.1:3001"}]
