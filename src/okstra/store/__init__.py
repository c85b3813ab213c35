"""Files on disk: paths, atomic writes, locks, ledgers, the catalog, settings."""
