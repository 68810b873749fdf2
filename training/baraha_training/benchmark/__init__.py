"""Comparing algorithms: a suite of algorithms, tasks and seeds, trained under one budget and scored alike."""
