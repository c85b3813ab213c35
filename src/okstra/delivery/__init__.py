"""From an approved plan to a pull request: stages, final verification and hand-off."""
