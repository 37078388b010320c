"""Score the rule `biased` on the runs of `bench.gradients.sample`.

Run `python -m bench.gradients.study FOLDER`. All NUTS draws of a target together give its truth.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import mixwell

ESS, SD_ERROR, MEAN_ERROR = 1000, 0.15, 0.2


def is_failed(x, gradients):
    report = mixwell.diagnose(x, gradients=gradients, threads=1)
    return any(finding.code == "biased" for finding in report.findings)


def moments(x):
    return x.mean(axis=(0, 1, 2), dtype=float), x.std(axis=(0, 1, 2), dtype=float)


def main(folder):
    fits, failed = Counter(), Counter()
    for reference in sorted(folder.glob("NUTS_*.npy")):
        target = reference.stem.rpartition("_")[2]
        mean, sd = moments(np.load(reference, mmap_mode="r")[0])
        for path in sorted(folder.glob(f"*_{target}.npy")):
            runs = np.load(path)
            kind = method = path.stem.rpartition("_")[0].split()[0]
            own_mean, own_sd = moments(runs[0])
            errors = np.abs(own_mean - mean) / sd, np.abs(own_sd / sd - 1)
            if method != "NUTS":
                is_off = (errors[0] >= MEAN_ERROR) | (errors[1] >= SD_ERROR)
                if not np.isfinite(runs).all():
                    continue
                # Each run is cut to the length at which its best faulty variable has that ESS.
                judged = is_off if is_off.any() else ~is_off
                ess = np.median([mixwell.ess_bulk(x[..., judged]).max() for x in runs[0]])
                runs = runs[:, :, :, : round(runs.shape[3] * min(ESS / ess, 1))]
                kind += ", off" if is_off.any() else ", nearly right"
                kind += "" if ess >= 0.9 * ESS else ", lower ESS"
            count = sum(map(is_failed, *runs))
            fits[kind] += runs.shape[1]
            failed[kind] += count
            print(
                f"{path.stem:15}{kind:36} mean {errors[0].max():5.2f}, sd {errors[1].max():5.2f}: "
                f"{count} of {runs.shape[1]} fail"
            )
    for kind in sorted(fits):
        print(f"{kind:36}{failed[kind]:5} of {fits[kind]:5}  {failed[kind] / fits[kind]:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
