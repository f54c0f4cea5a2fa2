"""CustomResourceDefinitions: reading them, and checking them as the server does."""
