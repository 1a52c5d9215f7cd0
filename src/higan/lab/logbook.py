"""What a run shows of itself as it goes: TensorBoard logs and sample sheets."""

from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from higan.files import write_file
from higan.lab.networks.base import to_pixels
from higan.lab.objectives.base import Metrics
from higan.pictures import Picture, encode_picture

SHEET_COLUMNS = 4


def log(run: Path, board: SummaryWriter, step: int, metrics: Metrics, samples: list[list[Tensor]]) -> None:
    """`samples` holds, for each validation pair, the pictures of its column."""
    columns = [torch.cat(rows, dim=2) for rows in samples[:SHEET_COLUMNS]]
    sheet = to_pixels(torch.cat(columns, dim=3))[0].cpu().contiguous().numpy()
    write_file(run / "samples.png", encode_picture(Picture(sheet), "PNG"), force=True)
    board.add_image("samples", sheet, step, dataformats="HWC")
    for name, value in metrics.items():
        board.add_scalar(name, value, step)
    board.flush()


def mean_metrics(rows: list[Metrics]) -> Metrics:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: fmean(row[name] for row in rows if name in row) for name in names}
