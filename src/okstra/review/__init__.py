"""`okstra review`: the change, its cross-check, its history, its verdict and its comment."""
