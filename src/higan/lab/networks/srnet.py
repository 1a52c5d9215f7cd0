"""SRNet (Boroumand et al. 2019), with three input channels."""

from itertools import pairwise

from torch import Tensor, nn

from higan.lab.networks.base import Detector, conv_bn_relu


class SRNet(Detector):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            conv_bn_relu(3, 64, 3),
            conv_bn_relu(64, 16, 3),
            *(Sum(_two_convs(16, 16), nn.Identity()) for _ in range(5)),  # layers 3–7
            *(_pooling_block(*widths) for widths in pairwise((16, 16, 64, 128, 256))),  # layers 8–11
            _two_convs(256, 512),
        )
        self.linear = nn.Linear(512, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.linear(self.layers(pictures * 255 - 128).mean((2, 3)))[:, 0]


class Sum(nn.Module):
    def __init__(self, branch: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.branch, self.shortcut = branch, shortcut

    def forward(self, features: Tensor) -> Tensor:
        return self.branch(features) + self.shortcut(features)


def _conv_bn(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    return conv_bn_relu(inputs, outputs, kernel, stride)[:2]


def _two_convs(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv_bn_relu(inputs, outputs, 3), _conv_bn(outputs, outputs, 3))


def _pooling_block(inputs: int, outputs: int) -> Sum:
    branch = nn.Sequential(_two_convs(inputs, outputs), nn.AvgPool2d(3, stride=2, padding=1))
    return Sum(branch, _conv_bn(inputs, outputs, 1, stride=2))
