"""OpenAPI documents, read as streams and kept outside the heap."""
