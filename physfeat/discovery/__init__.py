"""The search for the scale and the dimensionless groups that govern a target.

`discover` runs these steps in order, and `joint` repeats them for several targets:

1. Prepare: `request` checks the arguments, `rows` draws the rows, `sample` makes them tensors, and
   `space` holds the answers that units allow.
2. Propose: `levels` adds one group at a time, from `sparse` candidates and by `training` a
   `network` from `starts` (`signs`) or from `mine`. The `critic` judges each with a `spline`.
3. Rank: `search` sizes the noise (`calibration`), makes exponents exact (`rounding`), and refits
   them (`scoring`) for the `ranking`, which adds their `length`.
4. Choose: `study` holds that search against `baselines`, and tries `sums` of inputs (`widening`).
5. Report: `reporting` writes the answer (`separation`, `writing`) and gathers its `findings`
   (`evidence`, `misfit`, `intervals`, `information`) into a `result`, which `summary` prints.
"""
