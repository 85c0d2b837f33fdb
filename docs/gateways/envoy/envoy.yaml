# envoy -c envoy.yaml
static_resources:
  listeners:
    # An API: every request needs a key, and is limited by its account's plan.
    - name: api
      address:
        socket_address: {address: 0.0.0.0, port_value: 8000}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: api
                use_remote_address: true # appends the client's address to X-Forwarded-For
                upgrade_configs: [{upgrade_type: websocket}]
                route_config:
                  virtual_hosts:
                    - name: api
                      domains: ["*"]
                      routes: [{match: {prefix: /}, route: {cluster: api}}]
                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      failure_mode_allow: false
                      status_on_error: {code: ServiceUnavailable} # for a 5xx or no answer; the default is 403
                      allowed_headers:
                        patterns: [{exact: x-api-key}, {exact: x-forwarded-for}]
                      http_service:
                        server_uri: {uri: "http://127.0.0.1:8081", cluster: quotaline, timeout: 35s} # above the longest max_delay
                        path_prefix: /check/envoy
                        authorization_response:
                          allowed_upstream_headers: # these replace whatever the client sent
                            patterns: [{prefix: x-quotaline-}]
                          allowed_client_headers_on_success:
                            patterns: [{prefix: x-ratelimit-}, {prefix: ratelimit}]
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

    # The edge: no keys, and each address is limited by the plan named "edge".
    - name: edge
      address:
        socket_address: {address: 0.0.0.0, port_value: 8001}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: edge
                use_remote_address: true # appends the client's address to X-Forwarded-For
                upgrade_configs: [{upgrade_type: websocket}]
                route_config:
                  virtual_hosts:
                    - name: edge
                      domains: ["*"]
                      routes: [{match: {prefix: /}, route: {cluster: site}}]
                http_filters:
                  - name: envoy.filters.http.ext_authz
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
                      transport_api_version: V3
                      failure_mode_allow: false
                      status_on_error: {code: ServiceUnavailable} # for a 5xx or no answer; the default is 403
                      allowed_headers:
                        patterns: [{exact: x-api-key}, {exact: x-forwarded-for}]
                      http_service:
                        server_uri: {uri: "http://127.0.0.1:8081", cluster: quotaline, timeout: 35s} # above the longest max_delay
                        path_prefix: /check/ip/edge/envoy
                        authorization_response:
                          allowed_upstream_headers: # these replace whatever the client sent
                            patterns: [{prefix: x-quotaline-}]
                          allowed_client_headers_on_success:
                            patterns: [{prefix: x-ratelimit-}, {prefix: ratelimit}]
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router

  clusters:
    - name: quotaline
      load_assignment:
        cluster_name: quotaline
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 8081}}}
    - name: api
      load_assignment:
        cluster_name: api
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 3000}}}
    - name: site
      load_assignment:
        cluster_name: site
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: 3001}}}
