"""Datasets of play: `record` has bots play, and writes each decision as a row of a Parquet file."""
