"""Calling agents: who takes part, how a call is made and retried, and the journal that keeps each answer."""
