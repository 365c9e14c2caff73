"""The ways to fill rows that have gaps, taken together for rows with equally many."""

from collections.abc import Iterator

import numpy as np

from gamete.ising.patterns import MISSING
from gamete.ising.table.transforms import cells_of

_BATCH_CELLS, _BATCH_ROWS = 2**16, 512
_WIDE = 14  # gaps, from which a row is read as a slice of the table, with no list of its cells


class Fillings:
    """Bit k of a filling is the value in its row's gap k."""

    def __init__(self, energies: np.ndarray, rows: np.ndarray) -> None:
        self.gaps = np.nonzero(rows == MISSING)[1].reshape(len(rows), -1).T  # [gap, row]
        self._shape: tuple[int, ...] = (-1,)
        self._cells: np.ndarray | tuple[slice, ...]
        if len(self.gaps) >= _WIDE:
            self._shape = (2,) * rows.shape[1]
            self._cells = tuple(
                slice(None) if x == MISSING else slice(x, x + 1) for x in rows[0, ::-1].tolist()
            )
        else:
            cells = cells_of(rows == 1)[None]
            for gap in self.gaps:
                cells = np.concatenate([cells, cells + (1 << gap)])
            self._cells = cells
        chances = energies.reshape(self._shape)[self._cells].copy().reshape(-1, len(rows))
        tops = chances.max(axis=0)
        chances -= tops
        totals = np.exp(chances, out=chances).sum(axis=0)
        chances /= totals
        self.chances = chances  # [filling, row]
        self.log_sums = tops + np.log(totals)

    def pour(self, counts: np.ndarray, table: np.ndarray) -> None:
        """Share each row's count among its cells. This uses up the chances."""
        shares = self.chances
        del self.chances
        shares *= counts
        if isinstance(self._cells, tuple):
            part = table.reshape(self._shape)[self._cells]
            part += shares.reshape(part.shape)
        else:
            np.add.at(table, self._cells.ravel(), shares.ravel())


def batches(rows: np.ndarray) -> Iterator[np.ndarray]:
    """The places of rows that can be filled together."""
    widths = (rows == MISSING).sum(axis=1)
    for width in np.flatnonzero(np.bincount(widths)).tolist():
        places = np.flatnonzero(widths == width)
        step = 1 if width >= _WIDE else min(_BATCH_ROWS, _BATCH_CELLS >> width)
        for start in range(0, len(places), step):
            yield places[start : start + step]
