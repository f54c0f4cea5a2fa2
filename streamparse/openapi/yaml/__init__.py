"""YAML read one object at a time, as Kubernetes understands it."""
