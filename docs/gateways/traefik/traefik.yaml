# The static configuration: traefik --configFile=traefik.yaml
global:
  checkNewVersion: false
entryPoints:
  api: {address: ":8000"}
  edge: {address: ":8001"}
providers:
  file: {filename: quotaline.yaml}
