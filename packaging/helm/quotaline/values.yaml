# docs/running/kubernetes.md explains these values. Put no secret here, since Helm stores them with the release.

# No image is published, so the repository and the tag are required.
image:
  repository: ""
  tag: ""
  pullSecrets: []

# This existing Secret is required. The keys name its entries, and an empty adminTokenKey sets no token.
secret:
  name: ""
  databaseURLKey: database-url
  redisURLKey: redis-url
  adminTokenKey: ""

replicas: 2
publicURL: ""
trustedProxies: []

# The text of a config file goes into a ConfigMap, so it may not hold keys' secrets.
config: ""
# A config file that does hold them belongs in an existing Secret.
configSecret:
  name: ""
  key: config.yaml

jwt:
  issuer: ""
  audience: ""
  jwksURL: ""
  accountClaim: sub
  userClaim: ""

# Every other flag is an environment variable, as in {name: QUOTALINE_USAGE_DAYS, value: "90"}.
extraEnv: []

# A start includes migrations, and loading every key.
startupTimeoutSeconds: 600
# Gateways must stop sending to a terminating pod within this time.
shutdownDelaySeconds: 10

# There is no CPU limit, because throttling would delay every request behind the gateway.
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {memory: 1Gi}
