"""What the server publishes for a CRD: definitions, paths and JSON Schemas."""
