"""The same jobs, as programs that use other libraries do them."""
