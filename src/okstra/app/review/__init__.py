"""`okstra review`: finding the change, and starting its cross-check."""
