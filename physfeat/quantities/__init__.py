"""Units, declaring them on a table, reading files, and going through a table's rows.

1. File to dataframe: `read` picks `delimited`, `tecplot`, `workbook` or `folder`. Text goes from
   `textfile` through `cells` to `layout`, which finds the header. pandas then reads the rows
   (`regular`, `stripping`), or else `body` and `numerals` do. `openfoam` adapts that solver's
   tables.
2. Dataframe to SI: `declare` takes each name and unit from `headers` and `units` (`grammar`,
   `vocabulary`) into a `column`, and `convert` scales the values. The result is a `table`, with a
   `receipt` and a `marker`. `combine` joins those of several files.
3. Table to sample: `sieve` says which rows count, `census` counts them, `drawing` samples them and
   `fingerprint` hashes them. All go through `pieces`, in memory or on Dask.
"""
