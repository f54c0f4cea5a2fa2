"""What is wanted: paths, their filters, and the plan that follows them all at once."""
