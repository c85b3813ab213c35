"""What a review leaves out, what it remembers, and what other tools have found."""
