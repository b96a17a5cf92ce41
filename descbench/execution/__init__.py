"""Jobs, the workers that run them and the cache of their results."""
