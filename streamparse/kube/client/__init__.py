"""Talking to one API server: where it is, logging in, and making requests."""
