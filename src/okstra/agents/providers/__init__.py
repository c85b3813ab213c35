"""One adapter an agent program: argv in, events out."""
