"""Starting weights that make HIGAN's layers a working hider before any training.

From random weights, training spends hours on finding a way to carry the secret. This writes a known one into
some channels of each layer: amplitude modulation. The secret's luma and two chromas ride on checkerboard and
stripe patterns in the cover's chroma; the decoder filters each pattern out and takes its absolute value.
The other channels keep their random inputs, and join in as training gives them a say.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from higan.lab.networks.base import COLOUR_AXES

# For each of the secret's axes:
CARRIERS = ((-1, -1), (-1, 1), (1, -1))  # the sign's change from row to row and from column to column
HOSTS = COLOUR_AXES[[2, 1, 1]]  # the cover's axis that carries it
GAINS = torch.tensor([1 / 14, 1 / 24, 1 / 20])
OFFSETS = torch.tensor([1.9, 0.9, 0.6])  # keep it positive, for pixels in −1…1
EMPHASIS = 2  # the decoder raises coarse luma by 1 + this, so the encoder can send it fainter
HEADROOM = 0.95


def start_as_modulator(encoder: nn.Module, decoder: nn.Module) -> None:
    """Batch norm must stay frozen afterwards, since it is left as the identity."""
    with torch.no_grad():
        _write(encoder, _encoder_layers())
        _write(decoder, _decoder_layers())


def _encoder_layers() -> list[tuple[Tensor, Tensor | None]]:
    blur = _blur((1, 1))
    emphasis = torch.fft.fft2(_widened(_impulse(3) + EMPHASIS * blur, 15).roll((-7, -7), (0, 1)))
    inverse = torch.fft.ifft2(1 / emphasis).real.roll((3, 3), (0, 1))[:7, :7]
    cover_filters = torch.stack([_impulse(7), *[_widened(_twice(blur), 7)] * 2])
    secret_filters = torch.stack([inverse, *[_widened(blur, 7)] * 2])
    first = torch.zeros(6, 6, 7, 7)
    first[:3, :3] = HEADROOM * torch.einsum("ao,ai,ahw->oihw", COLOUR_AXES, COLOUR_AXES, cover_filters)
    first[3:, 3:] = COLOUR_AXES[:, :, None, None] * secret_filters[:, None]
    offsets = torch.cat([torch.zeros(3), OFFSETS * secret_filters.sum((1, 2))])

    # The strided layers only fold 2 × 2 pixels into channels and back. The last unfolding adds the carriers.
    mixing = torch.zeros(3, 6, 3, 3)
    mixing[:, :3] = torch.eye(3)[:, :, None, None]
    mixing[:, 3:] = torch.einsum("s,so,shw->oshw", GAINS, HOSTS, torch.stack([*map(_signs, CARRIERS)]))
    modulating = torch.einsum("fchw,ochw->ofhw", _folding(6), mixing)
    hinges, knots, slopes = _inverse_tanh(_from_pairs(modulating), knots=10)
    return [
        (_to_pairs(first), _to_pairs(offsets)),
        (_paired(_folding(6)), None),
        (_paired(_folding(24)), None),
        (_paired(_folding(24).transpose(0, 1)), None),
        (hinges, -knots),
        (slopes[:, :, None, None] * _impulse(7), None),
    ]


def _decoder_layers() -> list[tuple[Tensor, Tensor | None]]:
    luma, *chromas = map(_blur, CARRIERS)
    not_cover = _impulse(3) - _blur((1, 1))
    first = second = torch.stack([not_cover, *chromas])
    third = torch.stack([_impulse(3) + EMPHASIS * luma, _impulse(3), _impulse(3)])
    each_alone = torch.eye(3)[:, :, None, None]
    # Adding a pair's halves, where the other layers subtract them, is the absolute value.
    to_colours = COLOUR_AXES.T.repeat(1, 2)[:, :, None, None] * _impulse(3)
    hinges, knots, slopes = _inverse_tanh(to_colours, knots=5)
    offsets = _to_pairs(-COLOUR_AXES.T @ OFFSETS).repeat(5)
    return [
        (_to_pairs((HOSTS / GAINS[:, None])[:, :, None, None] * first[:, None]), None),
        (_paired(each_alone * second), None),
        (_paired(each_alone * third), None),
        (hinges, offsets - knots),
        (_to_pairs(slopes[:, :, None, None] * _impulse(3)), None),
        (_from_pairs(2 * each_alone * _impulse(3)), None),  # sigmoid(2x) is tanh(x), moved to 0…1
    ]


def _write(network: nn.Module, layers: list[tuple[Tensor, Tensor | None]]) -> None:
    """Each layer's [outputs, inputs, height, width] and bias go into its first channels."""
    outside_blocks = [layer for name, layer in network.named_modules() if not name.startswith("blocks")]
    convs = [layer for layer in outside_blocks if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d)]
    norms = [layer for layer in outside_blocks if isinstance(layer, nn.BatchNorm2d)]
    for conv, last, (kernels, bias) in zip(convs, [*norms, convs[-1]], layers, strict=True):
        weight = conv.weight.transpose(0, 1) if conv.transposed else conv.weight
        weight[: len(kernels)] = 0
        weight[: len(kernels), : kernels.shape[1]] = kernels
        assert last.bias is not None
        last.bias[: len(kernels)] = 0 if bias is None else bias


def _inverse_tanh(kernels: Tensor, knots: int) -> tuple[Tensor, Tensor, Tensor]:
    """Kernels and knots for ReLUs on three signals, and the slopes [3, ReLUs] that sum those to atanh."""
    places = torch.tanh(1.9 * torch.linspace(0, 1, knots + 1) ** 0.8)
    slopes = torch.diff(places.atanh().diff() / places.diff(), prepend=torch.zeros(1))
    summing = torch.cat([slope * _from_pairs(torch.eye(3)) for slope in slopes], dim=1)
    return _to_pairs(kernels).repeat(knots, 1, 1, 1), places[:-1].repeat_interleave(6), summing


def _to_pairs(weights: Tensor) -> Tensor:
    """A signal passes a ReLU whole as two channels, one for each sign."""
    return torch.cat([weights, -weights])


def _from_pairs(weights: Tensor) -> Tensor:
    return torch.cat([weights, -weights], dim=1)


def _paired(weights: Tensor) -> Tensor:
    return _to_pairs(_from_pairs(weights))


def _folding(channels: int) -> Tensor:
    return functional.pad(torch.eye(4 * channels).view(-1, channels, 2, 2), (1, 0, 1, 0))


def _signs(carrier: tuple[int, int]) -> Tensor:
    down, across = (torch.tensor([change, 1.0, change]) for change in carrier)
    return down[:, None] * across


def _blur(carrier: tuple[int, int]) -> Tensor:
    """It passes that carrier alone; (1, 1) is no carrier."""
    taps = torch.tensor([0.25, 0.5, 0.25])
    return taps[:, None] * taps * _signs(carrier)


def _twice(kernel: Tensor) -> Tensor:
    return functional.conv2d(kernel[None], kernel[None, None], padding=2)[0]


def _impulse(side: int) -> Tensor:
    return _widened(torch.ones(1, 1), side)


def _widened(kernel: Tensor, side: int) -> Tensor:
    return functional.pad(kernel, [(side - len(kernel)) // 2] * 4)
