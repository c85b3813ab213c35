"""From a chosen direction to a staged plan, and the approval that stands between it and code."""
