#!/bin/sh
# Stands in for Stripe. It signs the event on standard input with STRIPE_WEBHOOK_SECRET,
# posts it to the URL in $1, and prints the status of the response.
set -eu

event=$(cat)
now=$(date +%s)
signature=$(printf '%s.%s' "$now" "$event" | openssl dgst -sha256 -hmac "$STRIPE_WEBHOOK_SECRET" | sed 's/.* //')
curl -sS -w '%{http_code}\n' -H "Stripe-Signature: t=$now,v1=$signature" --data-binary "$event" "$1"
