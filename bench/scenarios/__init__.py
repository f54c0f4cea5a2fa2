"""One file for each job that is measured. bench/README.md describes the format."""
