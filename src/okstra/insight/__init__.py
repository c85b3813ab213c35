"""Looking back on what has been run. Nothing here writes under `.okstra/`."""
