"""Where one attempt at a call is carried out."""
