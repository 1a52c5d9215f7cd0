"""A run's whole state in one safetensors file: weights, optimisers, recipe and progress."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from higan.errors import ModelError
from higan.files import write_file

CHECKPOINT_FILE = "checkpoint.safetensors"
Parts = dict[str, nn.Module | torch.optim.Optimizer]


@dataclass(frozen=True)
class Checkpoint:
    tensors: dict[str, dict[str, Tensor]]  # by part, then by name
    facts: dict[str, Any]

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        tensors: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            with safetensors.safe_open(path, "pt") as file:
                for key in file.keys():  # noqa: SIM118 - not a dict
                    part, _, name = key.partition("/")
                    tensors[part][name] = file.get_tensor(key).clone()
                return cls(tensors, json.loads(file.metadata()["higan"]))
        except (OSError, safetensors.SafetensorError, KeyError, TypeError) as error:
            raise ModelError(f"{path} is not a higan checkpoint: {error}") from error

    def restore(self, parts: Parts) -> None:
        for part, holder in parts.items():
            if isinstance(holder, nn.Module):
                holder.load_state_dict(self.tensors[part])
                continue
            state: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, tensor in self.tensors[part].items():
                index, _, name = key.partition("/")
                parameter = holder.param_groups[0]["params"][int(index)]
                # Fused Adam walks raw memory, so its moments need their parameter's layout.
                alike = tensor.shape == parameter.shape
                state[int(index)][name] = torch.empty_like(parameter).copy_(tensor) if alike else tensor
            holder.load_state_dict({"state": state, "param_groups": holder.state_dict()["param_groups"]})


def save_checkpoint(path: Path, parts: Parts, facts: dict[str, Any]) -> None:
    tensors: dict[str, Tensor] = {}
    for part, holder in parts.items():
        named = holder.state_dict()
        if not isinstance(holder, nn.Module):
            states = named["state"].items()
            named = {f"{index}/{name}": value for index, state in states for name, value in state.items()}
        tensors |= {f"{part}/{name}": value.cpu().contiguous().clone() for name, value in named.items()}
    write_file(path, safetensors.torch.save(tensors, {"higan": json.dumps(facts)}), force=True)


def grow_from(network: nn.Module, weights: dict[str, Tensor]) -> None:
    """Start from the weights of the same network, or of a shallower or narrower one, keeping its function.

    Added channels keep their random inputs, and reach the old channels through zeros.
    """
    targets = network.state_dict()
    for name, old in weights.items():
        target = targets.get(name)
        if target is None or target.ndim != old.ndim or any(map(int.__gt__, old.shape, target.shape)):
            raise ModelError(f"the starting weights belong to another network ({name} does not fit)")
        if old.ndim > 1:
            target[: len(old)] = 0
        target[tuple(slice(length) for length in old.shape)] = old
