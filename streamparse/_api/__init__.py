"""Sources joined to the reader and the writer."""
