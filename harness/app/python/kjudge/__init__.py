"""kjudge tells whether a compute kernel is right, how fast it is, and whether that changed."""
