"""Prototyping RANS closures."""
