"""Serving a `Spec` over HTTP, and keeping it up to date."""
