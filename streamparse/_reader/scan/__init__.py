"""Where things are in the bytes: the window, its encoding, ends of values, and cuts."""
