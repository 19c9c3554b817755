"""The search for the scale and the dimensionless groups that govern a target."""
