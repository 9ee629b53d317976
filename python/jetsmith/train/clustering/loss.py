"""The object condensation loss and the IRC loss, with one value for each event."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from jetsmith.train.clustering.networks import Placed, transverse

_TINY = 1e-12


def condensation_terms(placed: Placed, momenta: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """The terms `attraction`, `repulsion`, `direction` and `noise`.

    `labels` numbers each particle's object from 0, and is -1 for noise and padding. A particle's
    charge is its pT, and an object's centre is the place of its hardest particle.
    """
    pt = transverse(momenta)
    real = pt > 0
    objects = torch.arange(max(int(labels.max()) + 1, 1), device=labels.device)
    members = labels[:, None] == objects[:, None]  # (events, objects, particles)
    others = real[:, None] & ~members
    centre_pt, centre = (pt[:, None] * members).max(-1)
    centres = placed.coordinates.take_along_dim(centre[..., None], 1)
    squares = (placed.coordinates[:, None] - centres[:, :, None]).square().sum(-1)
    charges = pt[:, None] * centre_pt[..., None]
    exists = members.any(-1)
    attraction = _mean(charges * torch.log1p(math.e * squares / 2), members)
    repulsion = _mean(charges * torch.exp(-squares.clamp(max=60) / 2), others)

    turned = functional.normalize(momenta, dim=-1) - functional.normalize(placed.vectors, dim=-1)
    in_jet = labels >= 0
    entropy = functional.binary_cross_entropy_with_logits(
        placed.in_jet, in_jet.to(pt.dtype), reduction="none"
    )
    return {
        "attraction": _mean(attraction, exists),
        "repulsion": _mean(repulsion, exists),
        "direction": _mean((turned.square().sum(-1) + _TINY).sqrt(), real),
        "noise": _mean(entropy, in_jet) + _mean(entropy, real & ~in_jet),
    }


def irc_term(coordinates: Tensor, changed: Tensor, parents: Tensor) -> Tensor:
    """The mean square shift of a coordinate between an event and its `changed` view.

    `parents` gives each particle of that view its row in the event, or -1 if it has none.
    """
    before = coordinates.take_along_dim(parents.clamp(min=0)[..., None], 1)
    return _mean((changed - before).square().mean(-1), parents >= 0)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    """Over the last axis; 0 where nothing counts."""
    return torch.where(counted, values, 0).sum(-1) / counted.sum(-1).clamp(min=1)
