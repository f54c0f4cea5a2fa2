"""Chunks of bytes to values. Nothing here does I/O."""
