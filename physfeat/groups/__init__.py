"""Products of powers of quantities: their algebra, dimensions and names."""
