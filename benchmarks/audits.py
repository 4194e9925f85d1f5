"""5,000 simulated audits of a million clips for each prevalence, quality of scores and sample size.

The search is taken to have found 80% of the positives and labelled three clips for each. The missed positives'
scores are normal, shifted against the negatives' by +3 (good), +0.5 (poor) or -2 (misleading).
"""

import numpy as np
from scipy.stats import beta

from rarefind.labels.audit_statistics import Stratum, allocate, estimate_positives

CLIPS, AUDITS, RECALL = 1_000_000, 5000, 0.8
SHIFTS = {"good": 3, "poor": 0.5, "misleading": -2}


def main():
    rng = np.random.default_rng(0)
    print("prevalence scores audited | covered | median lower bound, width, RMSE | simple random: lower bound, RMSE")
    for prevalence in (0.002, 0.02):
        found = round(RECALL * prevalence * CLIPS)
        missed, left = round(prevalence * CLIPS) - found, CLIPS - 3 * found
        for quality, shift in SHIFTS.items():
            ranked = np.argsort(-rng.normal(size=left) - shift * (np.arange(left) < missed)) < missed
            for sample in (200, 1000, 5000):
                strata = allocate(left, sample)
                inside = np.add.reduceat(ranked, np.cumsum([0, *(size for size, _ in strata)])[:-1], dtype=int)
                sizes, counts = np.array(strata).T
                draws = rng.hypergeometric(inside, sizes - inside, counts, (AUDITS, len(strata))).tolist()
                totals = [estimate_positives([Stratum(*s, h) for s, h in zip(strata, d, strict=True)]) for d in draws]
                estimate, high, low = (found / (found + np.array(totals))).T
                hits = rng.hypergeometric(missed, left - missed, sample, AUDITS)
                plain_low = found / (found + left * beta.ppf(0.975, hits + 1, sample - hits))
                errors = [
                    np.sqrt(np.mean((e - RECALL) ** 2)) for e in (estimate, found / (found + left * hits / sample))
                ]
                print(
                    f"{prevalence:.1%} {quality:10} {sample:5} | {np.mean((low <= RECALL) & (high >= RECALL)):.1%} | "
                    f"{np.median(low):.1%} {np.median(high - low):.1%} {errors[0]:.1%} | "
                    f"{np.median(plain_low):.1%} {errors[1]:.1%}"
                )


if __name__ == "__main__":
    main()
