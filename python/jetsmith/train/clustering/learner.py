"""What gradient descent needs to know of learned clustering: its batches and its loss."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from jetsmith.support.arrays import Indices
from jetsmith.train.clustering.batches import make_batch
from jetsmith.train.clustering.events import Events
from jetsmith.train.clustering.loss import condensation_terms, irc_term
from jetsmith.train.clustering.networks import build_network
from jetsmith.train.clustering.settings import ClusteringSettings
from jetsmith.train.descent import Descent, Device

Piece = tuple[Indices, int]  # events, and the seed of their ghosts and splits


class ClusteringLearner(Descent):
    def __init__(self, events: Events, settings: ClusteringSettings, threads: int) -> None:
        super().__init__(Device(settings.device), threads)
        self._events, self._options = events, settings
        self.training, self.validation = events.split(settings.validation)

    @property
    def _settings(self) -> ClusteringSettings:
        return self._options

    def _build(self) -> nn.Module:
        return build_network(self._settings)

    def _draw_epoch(self, rng: np.random.Generator) -> tuple[Indices, float]:
        order = rng.permutation(self.training)[: self._settings.epoch_events]
        return order, len(order) * float(self._events.weights[self.training].mean())

    def _pieces(self, batch: Indices, rng: np.random.Generator) -> list[Piece]:
        groups = self._device.split(self._events.sizes[batch] + self._settings.ghosts)
        return [(batch[group], int(rng.integers(1 << 63))) for group in groups]

    def _summed_loss(self, piece: Piece) -> Tensor:
        return self._weighted_loss(self._network, piece)

    def _validation_loss(self, network: nn.Module) -> float:
        def run(piece: Piece) -> float:
            with torch.no_grad():
                return self._weighted_loss(network, piece).item()

        # The same ghosts and splits in every epoch, so that the epochs can be compared.
        pieces = self._pieces(self.validation, np.random.default_rng(self._settings.seed))
        with self._device.mapper(self._threads) as spread:
            return float(sum(spread(run, pieces)) / self._events.weights[self.validation].sum())

    def _update(self) -> None:
        # The loss grows as pT², so one hard event could undo many steps.
        nn.utils.clip_grad_norm_(self._parameters, self._settings.max_gradient)
        super()._update()

    def _weighted_loss(self, network: nn.Module, piece: Piece) -> Tensor:
        settings, (chosen, seed) = self._settings, piece
        arrays: dict[str, NDArray[Any]] = make_batch(self._events, chosen, settings, seed)
        batch = self._device.tensors(arrays)
        placed = network(batch["momenta"], batch["charge"])
        terms = condensation_terms(placed, batch["momenta"], batch["labels"])
        if "parents" in batch:
            changed = network(batch["changed_momenta"], batch["changed_charge"])
            terms["irc"] = irc_term(placed.coordinates, changed.coordinates, batch["parents"])
        weighted = [getattr(settings, f"{name}_weight") * term for name, term in terms.items()]
        return torch.stack(weighted).sum(0) @ batch["weights"]
