"""Assembles the record and renders its views."""
