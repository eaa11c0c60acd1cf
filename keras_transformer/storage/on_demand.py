"""Arrays that are fetched one at a time, so that a large model is never in memory twice."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class OnDemand(Mapping[str, np.ndarray]):
    names: Collection[str]
    fetch: Callable[[str], np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.fetch(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
