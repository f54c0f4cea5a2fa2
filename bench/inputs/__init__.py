"""Seeded generators of benchmark inputs, of any size."""
