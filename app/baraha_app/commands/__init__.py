"""One module for each command. They are imported for `--help`, so they import the library inside functions."""
