#!/bin/sh
# Reserves 4,000 output tokens for the key in $1, and settles at 1,234. A refusal
# is printed, and ends the script. Needs QUOTALINE_URL and QUOTALINE_TOKEN.
set -eu

post() {
  curl --silent --show-error --max-time 5 --fail-with-body \
    -H "Authorization: Bearer $QUOTALINE_TOKEN" "$QUOTALINE_URL$1" -d "$2"
}

answer=$(post /check '{"key": "'"$1"'", "reserve": true,
  "labels": {"model": "heron-2"}, "units": {"output_tokens": 4000}}') || {
  echo "refused: $answer"
  exit 1
}
reservation=$(echo "$answer" | sed 's/.*"reservation":"\([^"]*\)".*/\1/')

# The work goes here.

post /check/settle '{"reservation": "'"$reservation"'", "units": {"output_tokens": 1234}}' >/dev/null
echo "settled"
