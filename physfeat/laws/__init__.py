"""Short formulas in the groups: terms, their selection, and the fitted law.

`fit` runs these steps in order:

1. Prepare: `rows` samples the table, `space` holds its groups, `knowledge` the user's terms and
   limits.
2. Search: `search` has `sums` and `growth` propose trees (`model`) in the words of `grammar`. A
   `pool` tidies them (`algebra`), fits them (`refine`, `slopes`) and rounds them (`simplify`), on
   rows that `sampling` draws and `noise` weighs.
3. Pick: `picking` has the best written out (`writing`), vetted (`regular`) and measured
   (`measuring`, `tally`).
4. Finish: `finishing` refits them to all rows of a long table, by `sweep`.

The resulting `law` predicts (`evaluate`, `kernel`), gives intervals (`uncertainty`), tests new rows
(`checking`) and prints (`text`). `sizes` keeps the quantiles of its errors.

`selector` and its `beam` choose sparse sums, for `sums` and for `SparsePolynomial` (`estimator`,
`monomials`).
"""
