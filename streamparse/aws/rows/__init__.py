"""The prices of any service, as flat rows."""
