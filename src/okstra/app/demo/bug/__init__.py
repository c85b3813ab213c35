"""An error analysis with a confirmed, a disputed and a refuted finding, and an invented citation."""
