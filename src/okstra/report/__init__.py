"""A run's record, and its views: HTML, Markdown and SARIF."""
