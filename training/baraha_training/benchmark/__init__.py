"""Comparing algorithms: a suite of algorithms, tasks and seeds, trained under one budget and scored alike.

`running` has the steps in order, and `plan` carries them out. The other modules fall into four groups:

- What is asked for: `suite` reads it, and `tasks`, `measures` and `entrants` try it out and fingerprint it.
- The work: a `job` trains one run and a `match` scores one bot, in local `processes` or on a `cluster`. The `workshop`
  hands out whatever the `store` lacks, which keeps each result under the fingerprint of all that decided it.
- What is known: the `records` of this call, which `history` joins to baselines and to the folder's earlier results.
- What is shown: `results` has every figure, and `tables`, `figures`, `report`, `spreadsheets` and `latex` lay them out.
"""
