"""Exports closures as OpenFOAM libraries."""
