# envoy -c envoy.yaml
static_resources:
  listeners:
    # An API: every request needs a key or a JWT, and is limited by its account's plan.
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
                # ext_authz replaces only the headers that the check returns, so the client's are removed first.
                early_header_mutation_extensions: &remove_forgeries
                  - name: envoy.http.early_header_mutation.header_mutation
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.http.early_header_mutation.header_mutation.v3.HeaderMutation
                      mutations:
                        - remove: x-quotaline-account
                        - remove: x-quotaline-plan
                        - remove: x-quotaline-key
                        - remove: x-quotaline-external-id
                route_config:
                  # A browser rejects duplicates of these headers, so Quotaline's replace the upstream's. An empty value changes nothing.
                  response_headers_to_add: &replace_cors
                    - header: {key: access-control-allow-origin, value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:access-control-allow-origin)%"}
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    - header: {key: access-control-max-age, value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:access-control-max-age)%"}
                      append_action: OVERWRITE_IF_EXISTS_OR_ADD
                    # The upstream allows cookies for the origin that it names, which may not be this one.
                    # Any value but "true" withdraws that.
                    - header: {key: access-control-allow-credentials, value: "%DYNAMIC_METADATA(envoy.filters.http.ext_authz:access-control-allow-origin)%"}
                      append_action: OVERWRITE_IF_EXISTS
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
                      status_on_error: {code: ServiceUnavailable} # for a 5xx or no response; the default is 403
                      # Envoy always sends Authorization. Add the NAME of each header:NAME in the setting key_sources.
                      allowed_headers: &to_check
                        patterns: [{exact: x-api-key}, {exact: x-forwarded-for}, {exact: origin}, {prefix: access-control-request-}]
                      http_service:
                        server_uri: {uri: "http://127.0.0.1:8081", cluster: quotaline, timeout: 35s} # above the longest max_delay
                        path_prefix: /check/envoy
                        authorization_response: &from_check
                          allowed_upstream_headers:
                            patterns: [{prefix: x-quotaline-}]
                          allowed_client_headers_on_success: # These are added to the upstream's.
                            patterns:
                              - prefix: x-ratelimit-
                              - prefix: ratelimit
                              - exact: vary
                              - exact: access-control-expose-headers
                              - exact: access-control-allow-methods
                              - exact: access-control-allow-headers
                          dynamic_metadata_from_headers: # These are for response_headers_to_add.
                            patterns: [{exact: access-control-allow-origin}, {exact: access-control-max-age}]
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
                early_header_mutation_extensions: *remove_forgeries
                route_config:
                  response_headers_to_add: *replace_cors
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
                      status_on_error: {code: ServiceUnavailable} # for a 5xx or no response; the default is 403
                      allowed_headers: *to_check
                      http_service:
                        server_uri: {uri: "http://127.0.0.1:8081", cluster: quotaline, timeout: 35s} # above the longest max_delay
                        path_prefix: /check/ip/edge/envoy
                        authorization_response: *from_check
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
