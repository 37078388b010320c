"""Compare the folders of a batch by what their fits cost: python compare.py results.csv"""

import sys

import pandas as pd

rows = pd.read_csv(sys.argv[1])
rows["form"] = rows.path.str.split("/").str[-2]
rows["passed"] = rows.verdict == "pass"
medians = dict.fromkeys(["divergences", "step_size", "gradients", "ess_per_gradient"], "median")
print(rows.groupby("form").agg({"passed": "mean", **medians}).round(4).to_string())
