"""Exporters to Python, torch, C and Fortran."""
