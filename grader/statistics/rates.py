"""A measured rate, with its exact interval."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Rate:
    count: int
    trials: int

    @classmethod
    def pooled(cls, rates: Iterable["Rate"]) -> "Rate":
        rates = list(rates)
        return cls(sum(rate.count for rate in rates), sum(rate.trials for rate in rates))

    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%."""
        from scipy.stats import binomtest

        low, high = binomtest(self.count, self.trials).proportion_ci()
        return float(low), float(high)

    def __str__(self) -> str:
        if not self.trials:
            return "no runs"
        low, high = self.interval()
        return f"{self.count:,}/{self.trials:,} ({low:.2%} to {high:.2%})"
