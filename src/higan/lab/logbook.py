"""What a run shows of itself as it goes: TensorBoard logs and sample sheets."""

from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from higan.files import write_file
from higan.lab.games import Figures
from higan.lab.networks.base import to_pixels
from higan.pictures import Picture, encode_picture

SHEET_COLUMNS = 4


class Logbook(AbstractContextManager["Logbook"]):
    def __init__(self, run: Path, first_step: int) -> None:
        self.run, self.first_step = run, first_step

    @cached_property
    def _board(self) -> SummaryWriter:
        """Opened at the first entry, so that only the main process has one."""
        return SummaryWriter(self.run / "logs", purge_step=self.first_step + 1)

    def write(self, step: int, figures: Figures, samples: list[list[Tensor]]) -> None:
        """`samples` holds, for each validation pair, the pictures of its column."""
        columns = [torch.cat(rows, dim=2) for rows in samples[:SHEET_COLUMNS]]
        sheet = to_pixels(torch.cat(columns, dim=3))[0].cpu().contiguous().numpy()
        write_file(self.run / "samples.png", encode_picture(Picture(sheet), "PNG"), force=True)
        self._board.add_image("samples", sheet, step, dataformats="HWC")
        for name, value in figures.items():
            self._board.add_scalar(name, value, step)
        self._board.flush()

    def __exit__(self, *failure: object) -> None:
        if "_board" in vars(self):
            self._board.close()


def mean_figures(rows: list[Figures]) -> Figures:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}
