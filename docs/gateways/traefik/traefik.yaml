# The static configuration: traefik --configFile=traefik.yaml
global:
  checkNewVersion: false
entryPoints:
  # Behind a load balancer, name its network here and in Quotaline's --trusted-proxies.
  api:
    address: ":8000"
    # forwardedHeaders: {trustedIPs: [10.0.0.0/24]}
  edge:
    address: ":8001"
    # forwardedHeaders: {trustedIPs: [10.0.0.0/24]}
providers:
  file: {filename: quotaline.yaml}
