"""How much one call may bring back. Past these it is an error, and is not tried again."""

FINDINGS = 2_000
ANSWER_BYTES = 16_000_000
OUTPUT_BYTES = 256_000_000
