"""Reserves 4,000 output tokens for the key in the first argument, and settles at 1,234."""

import sys

from quotaline import Refused, check, settle

try:
    answer = check(key=sys.argv[1], reserve=True, labels={"model": "heron-2"}, units={"output_tokens": 4000})
except Refused as refusal:
    print("refused:", refusal)
    sys.exit(1)

tokens = 0
try:
    tokens = 1234  # The work goes here.
finally:
    settle(answer, units={"output_tokens": tokens})
print("settled")
