"""`make soak`: the long checks that nothing is lost, and that no table goes wrong."""
