"""How much one call may bring back, and how long it may wait. Past these it is not tried again."""

FINDINGS = 2_000
ANSWER_BYTES = 16_000_000
OUTPUT_BYTES = 256_000_000
PATIENCE_SECONDS = 300
"""For a service that is throttled or failing."""
