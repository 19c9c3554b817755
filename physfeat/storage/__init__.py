"""Results as versioned JSON."""
