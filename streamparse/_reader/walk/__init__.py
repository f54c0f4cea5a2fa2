"""The walk through a stream: entering containers, and finding errors and bad lines."""
