"""`python -m okstra` is the `okstra` command."""

from okstra.cli import main

main()
