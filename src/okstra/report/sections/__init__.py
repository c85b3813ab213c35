"""Each part of a report, as blocks made from the record."""
