"""Reviews of changes that brought real defects in, scored by running code. docs/benchmark.md has the method."""
