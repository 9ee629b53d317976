"""The architectures. Each input has a branch, and dense layers join what the branches give."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from jetsmith.train.settings import TrainSettings, mask_name

Inputs = Mapping[str, Tensor]

_KERNEL_PADDING = (1, 2, 1, 2)  # keeps an image's size under a 4 × 4 kernel
_IGNORED = -1e9  # finite, so that a jet without vertices gives no NaN


class Network(nn.Module):
    """Takes its shapes, and the constants that standardise its inputs, from `typical` jets."""

    def __init__(self, settings: TrainSettings, typical: Inputs, outputs: int) -> None:
        super().__init__()
        branches: list[Branch] = []
        if "features" in typical:
            branches.append(JetFeatures(typical))
        if "image" in typical:
            branches.append(Convolutions(settings, typical))
        kind = Attention if settings.model == "transformer" else DeepSet
        branches += [kind(settings, n, typical) for n in ("particles", "vertices") if n in typical]
        usual = (64, 256, 256) if settings.model == "cnn" else (100, 100, 100)
        hidden = usual if settings.layers is None else settings.layers
        widths = [sum(branch.width for branch in branches), *hidden]
        self.branches = nn.ModuleList(branches)
        layers = dense_layers(widths, settings.activation, batch_norm=settings.batch_norm)
        self.head = nn.Sequential(*layers, nn.Linear(widths[-1], outputs))
        if settings.initializer == "glorot":
            for layer in (layer for layer in self.head if isinstance(layer, nn.Linear)):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, inputs: Inputs) -> Tensor:
        joined = torch.cat([branch(inputs) for branch in self.branches], dim=1)
        return cast(Tensor, self.head(joined))


class Ensemble(nn.Module):
    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, inputs: Inputs) -> Tensor:
        first, *others = (member(inputs) for member in self.members)
        return cast(Tensor, sum(others, first) / len(self.members))


class Standardise(nn.Module):
    center: Tensor
    scale: Tensor

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        rows = rows.double() if len(rows) else rows.new_zeros(1, rows.shape[1])
        spread = rows.std(dim=0, correction=0)
        # Dividing a rare flag by its spread would let it outweigh all other features.
        as_is = ((rows == 0) | (rows.abs() == 1)).all(dim=0) | (spread == 0)
        self.register_buffer("center", rows.mean(dim=0).float())
        self.register_buffer("scale", torch.where(as_is, 1, 1 / spread).float())

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.center) * self.scale


class Branch(nn.Module):
    """Gives `width` numbers for each jet."""

    width: int


class JetFeatures(Branch):
    def __init__(self, typical: Inputs) -> None:
        super().__init__()
        self.standardise = Standardise(typical["features"])
        self.width = typical["features"].shape[1]

    def forward(self, inputs: Inputs) -> Tensor:
        return cast(Tensor, self.standardise(inputs["features"]))


class Convolutions(Branch):
    """4 × 4 kernels, with 2 × 2 pooling between each pair of them and the next."""

    def __init__(self, settings: TrainSettings, typical: Inputs) -> None:
        super().__init__()
        images, filters = typical["image"], settings.filters
        self.scale = 1 / (float(images.double().std()) or 1)
        self.layers, pixels = nn.Sequential(), images.shape[2]
        for number, (before, after) in enumerate(pairwise([images.shape[1], *filters])):
            if number and number % 2 == 0:
                self.layers.append(nn.MaxPool2d(2, ceil_mode=True))
                pixels = (pixels + 1) // 2
            if settings.padding or number >= 2:
                self.layers.append(nn.ZeroPad2d(_KERNEL_PADDING))
            else:
                pixels -= 3
            self.layers += _activated(nn.Conv2d(before, after, 4), settings.activation)
        self.width = filters[-1] * pixels**2

    def forward(self, inputs: Inputs) -> Tensor:
        images = inputs["image"] * self.scale
        if not torch.compiler.is_exporting():  # oneDNN then reorders nothing between layers
            images = images.contiguous(memory_format=torch.channels_last)
        return torch.flatten(self.layers(images), 1)


class SetBranch(Branch):
    """Sums what it makes of each particle or vertex, weighted by pT fractions in an EFN."""

    def __init__(self, name: str, typical: Inputs) -> None:
        super().__init__()
        self.name, self.mask = name, mask_name(name)
        self.standardise = Standardise(typical[name][typical[self.mask] > 0])
        self.is_weighted = "fractions" in typical
        self.scale = 1 if self.is_weighted else 1 / max(float(typical[self.mask].sum(1).mean()), 1)

    def shares(self, inputs: Inputs) -> Tensor:
        """Each member's weight in the sum, which is 0 for padding: (jets, members)."""
        return inputs["fractions"][..., 0] if self.is_weighted else inputs[self.mask] * self.scale

    def pool(self, inputs: Inputs, members: Tensor) -> Tensor:
        return (self.shares(inputs)[:, None, :] @ members).squeeze(1)


class DeepSet(SetBranch):
    def __init__(self, settings: TrainSettings, name: str, typical: Inputs) -> None:
        super().__init__(name, typical)
        widths = [typical[name].shape[2], *settings.particle_layers]
        self.layers = dense_layers(widths, settings.activation)
        self.width = settings.particle_layers[-1]

    def forward(self, inputs: Inputs) -> Tensor:
        if torch.compiler.is_exporting():  # a Tagger feeds jets of equal length, without padding
            return self.pool(inputs, self.layers(self.standardise(inputs[self.name])))
        jets, places = inputs[self.mask].nonzero(as_tuple=True)
        members = self.layers(self.standardise(inputs[self.name][jets, places]))
        empty = members.new_zeros(len(inputs[self.mask]), self.width)
        if self.is_weighted:
            members = members * self.shares(inputs)[jets, places, None]
        return torch.index_add(empty, 0, jets, members) * self.scale


class Attention(SetBranch):
    """A transformer encoder without positions, so that the members' order does not matter."""

    def __init__(self, settings: TrainSettings, name: str, typical: Inputs) -> None:
        super().__init__(name, typical)
        self.width = width = settings.width
        self.embed = dense_layers([typical[name].shape[2], width], settings.activation)
        self.embed.append(nn.Linear(width, width))
        self.blocks = nn.ModuleList(AttentionBlock(settings) for _ in range(settings.blocks))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Inputs) -> Tensor:
        members = self.embed(self.standardise(inputs[self.name]))
        bias = ((1 - inputs[self.mask]) * _IGNORED)[:, None, None, :]
        for block in self.blocks:
            members = block(members, bias)
        return self.pool(inputs, self.norm(members))


class AttentionBlock(nn.Module):
    def __init__(self, settings: TrainSettings) -> None:
        super().__init__()
        self.heads, width = settings.heads, settings.width
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        widened = dense_layers([width, 2 * width], settings.activation)
        self.update = nn.Sequential(nn.LayerNorm(width), *widened, nn.Linear(2 * width, width))

    def forward(self, members: Tensor, bias: Tensor) -> Tensor:
        projected = self.project(members).unflatten(2, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind()
        gathered = functional.scaled_dot_product_attention(query, key, value, bias)
        members = members + self.merge(torch.cat(gathered.unbind(1), dim=2))
        return cast(Tensor, members + self.update(members))


def dense_layers(
    widths: Sequence[int], activation: str = "relu", *, batch_norm: bool = False
) -> nn.Sequential:
    layers = nn.Sequential()
    for before, after in pairwise(widths):
        layers += _activated(nn.Linear(before, after), activation)
        if batch_norm:
            layers.append(nn.BatchNorm1d(after, eps=1e-3, momentum=0.01))  # as in Keras
    return layers


def _activated(layer: nn.Linear | nn.Conv2d, activation: str) -> nn.Sequential:
    nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
    return nn.Sequential(layer, nn.SiLU() if activation == "silu" else nn.ReLU(inplace=True))
