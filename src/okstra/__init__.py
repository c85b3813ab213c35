"""Okstra gives a task to several coding agents, checks their evidence, and reports what survives."""

__version__ = "0.2.0"
