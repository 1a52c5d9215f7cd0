"""What the trainer and the exporter ask of a network. Pictures are [batch, 3, height, width] in 0…1."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn

COLOUR_AXES = nn.functional.normalize(torch.tensor([[1.0, 1, 1], [1, 0, -1], [1, -2, 1]]))  # luma, 2 chromas


class GraphSpec(NamedTuple):
    """One ONNX file. Pictures cross its border as uint8 [1, height, width, 3]."""

    function: Callable[..., Tensor]
    examples: dict[str, Tensor]  # inputs by name
    halo: int  # an output depends on inputs up to this many pixels away


class Network(nn.Module):
    kind: ClassVar[str]  # what runs the exported model: a key of `models.GRAPHS`
    multiple: ClassVar[int] = 1  # sides must be multiples of this

    def graphs(self) -> dict[str, GraphSpec]:
        raise NotImplementedError


class Hider(Network):
    """An encoder and a decoder. Subclass it and write `encode` and `decode`."""

    kind: ClassVar[str] = "plain"
    halos: tuple[int, int] = (64, 64)  # the reach of encoder and decoder, in pixels

    def encode(self, cover: Tensor, secret: Tensor) -> Tensor:
        raise NotImplementedError

    def decode(self, stego: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, cover: Tensor, secret: Tensor) -> tuple[Tensor, Tensor]:
        """The stego as an 8-bit file would hold it, and the secret revealed from that."""
        stego = self.encode(cover, secret).float().clamp(0, 1)
        stego = straight_through((stego * 255).round() / 255, stego)
        return stego, self.decode(stego).float()

    def graphs(self) -> dict[str, GraphSpec]:
        def encoder(cover: Tensor, secret: Tensor) -> Tensor:
            return to_pixels(self.encode(from_pixels(cover), from_pixels(secret)))

        def decoder(stego: Tensor) -> Tensor:
            return to_pixels(self.decode(from_pixels(stego)))

        pair = {"cover": example_pixels(), "secret": example_pixels()}
        return {
            "encoder": GraphSpec(encoder, pair, self.halos[0]),
            "decoder": GraphSpec(decoder, {"stego": example_pixels()}, self.halos[1]),
        }


class Detector(Network):
    """A steganalyser. Subclass it and write `forward`: one logit a picture, positive for a stego."""

    kind: ClassVar[str] = "detector"
    reads: ClassVar[str] = "pixels"  # or "luma": see `models.detector.detector_input`

    def solve(self, pairs: list[Any]) -> None:
        """Set the starting weights from all the training pairs, where they have a closed form."""

    def graphs(self) -> dict[str, GraphSpec]:
        example = {"picture": example_pixels() if self.reads == "pixels" else torch.zeros(1, 256, 384, 1)}
        return {"detector": GraphSpec(lambda picture: self(from_pixels(picture)), example, 0)}


def straight_through(value: Tensor, surrogate: Tensor) -> Tensor:
    """`value`, with the gradient of `surrogate`."""
    return value.detach() + (surrogate - surrogate.detach())


def from_pixels(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2).float() / 255


def to_pixels(pictures: Tensor) -> Tensor:
    return (pictures * 255).round().clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 1)


def example_pixels() -> Tensor:
    return torch.zeros(1, 256, 384, 3, dtype=torch.uint8)


class Float32Conv(nn.Conv2d):
    """An output layer that mixed precision leaves alone: 16 bits cannot hold a pixel plus a residual."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())


def conv_bn_relu(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
