"""Units, declaring them on a table, and reading files."""
