"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of the gradients' second moments along each axis.

A step costs more than Adam's, but these networks need far fewer, which is what makes a CPU enough.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
SECOND_MOMENT = 0.99
REFRESH_EVERY = 40  # steps between updates of the eigenbases


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float = 0) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    direction = _direction(parameter.grad, self.state[parameter])
                    parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    shape = gradient.shape
    gradient = gradient.flatten(2).contiguous() if gradient.ndim > 2 else gradient  # [outputs, inputs, taps]
    axes = range(gradient.ndim if gradient.ndim > 1 else 0)  # vectors get plain Adam
    if not state:
        state.update(step=torch.zeros(()), mean=torch.zeros_like(gradient), power=torch.zeros_like(gradient))
        for axis in axes:
            state[f"basis{axis}"] = torch.eye(gradient.shape[axis], device=gradient.device)
            state[f"moment{axis}"] = torch.zeros_like(state[f"basis{axis}"])
    step = int(state["step"].add_(1))
    bases = [state[f"basis{axis}"] for axis in axes]

    rotated = _rotated(gradient, bases)
    state["mean"].lerp_(rotated, 1 - MOMENTUM)
    state["power"].lerp_(rotated.square_() if bases else rotated.square(), 1 - SECOND_MOMENT)
    deviation = (state["power"] / (1 - SECOND_MOMENT**step)).sqrt_().add_(1e-8)
    inverses = [basis.T for basis in bases]
    direction = _rotated(state["mean"] / deviation, inverses) / (1 - MOMENTUM**step)

    if step % 2:
        for axis in axes:
            rows = gradient.movedim(axis, 0).flatten(1)
            state[f"moment{axis}"].lerp_(rows @ rows.T, 1 - SECOND_MOMENT**2)
    if bases and (step % REFRESH_EVERY == 0 or step in (2, 10)):
        fresh = [torch.linalg.eigh(state[f"moment{axis}"].double())[1].float() for axis in axes]
        turns = [old.T @ new for old, new in zip(bases, fresh, strict=True)]
        state["mean"] = _rotated(state["mean"], turns)
        state["power"] = _rotated(state["power"], [turn.square() for turn in turns])
        state.update({f"basis{axis}": fresh[axis].contiguous() for axis in axes})
    return direction.reshape(shape)


def _rotated(tensor: Tensor, bases: list[Tensor]) -> Tensor:
    for basis in bases:  # each product moves the first axis to the end, so all come round again
        tensor = torch.tensordot(tensor, basis, dims=([0], [0]))
    return tensor
