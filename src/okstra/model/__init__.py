"""The typed records that several features share."""
