apiVersion: v2
name: quotaline
description: A distributed rate limiter for APIs, on your own Postgres and Redis
# This is the chart's own version. The value image.tag chooses Quotaline's.
version: 0.1.0
kubeVersion: ">=1.27.0-0"
