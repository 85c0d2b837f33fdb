# The dynamic configuration. ForwardAuth waits a fixed 30 s, so keep every
# max_delay below that.
http:
  routers:
    # An API: every request needs a key or a JWT, and is limited by its account's plan.
    api: {entryPoints: [api], rule: "PathPrefix(`/`)", middlewares: [by-key], service: api}
    # The edge: no keys, and each address is limited by the plan named "edge".
    edge: {entryPoints: [edge], rule: "PathPrefix(`/`)", middlewares: [by-address], service: site}

  middlewares:
    by-key:
      chain: {middlewares: [drop-forwarded-route, check-key]}
    by-address:
      chain: {middlewares: [drop-forwarded-route, check-address]}

    # A load balancer passes these on from the client, and trustForwardHeader would
    # trust them. Without them, Traefik sends the true method and URI.
    drop-forwarded-route:
      headers:
        customRequestHeaders: {X-Forwarded-Method: "", X-Forwarded-Uri: ""}
    check-key:
      forwardAuth: &check
        address: http://127.0.0.1:8081/check
        # Keeps X-Forwarded-For, if it came from one of the entry point's trustedIPs.
        trustForwardHeader: true
        # Add the NAME of each header:NAME in the setting key_sources.
        authRequestHeaders:
          [X-API-Key, Authorization, X-Forwarded-For, Origin, Access-Control-Request-Method, Access-Control-Request-Headers]
        # These replace whatever the client sent.
        authResponseHeaders: [X-Quotaline-Account, X-Quotaline-Plan, X-Quotaline-Key, X-Quotaline-External-Id]
    check-address:
      forwardAuth:
        <<: *check
        address: http://127.0.0.1:8081/check/ip/edge

    # Traefik cannot add the check's CORS headers to an allowed response. For browsers,
    # repeat the setting cors_origins here, and put cors last in a chain.
    cors:
      headers:
        accessControlAllowOriginList: ["https://app.example.com"]
        accessControlAllowMethods: [GET, POST, PUT, PATCH, DELETE]
        accessControlAllowHeaders: [X-API-Key, Authorization, Content-Type]
        accessControlMaxAge: 7200
        addVaryHeader: true
        # The upstream allows cookies for the origin that it names, which may not be this one.
        customResponseHeaders: {Access-Control-Allow-Credentials: ""}

  services:
    api:
      loadBalancer:
        servers: [{url: "http://127.0.0.1:3000"}]
    site:
      loadBalancer:
        servers: [{url: "http://127.0.0.1:3001"}]
