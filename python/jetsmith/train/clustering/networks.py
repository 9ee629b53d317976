"""The networks that move particles into the space in which they are clustered.

They take `momenta` (events, particles, 4) as (E, px, py, pz) in GeV, and `charge` (events,
particles). A row of zeros is padding.
"""

import math
from typing import NamedTuple

import torch
from lgatr import LGATr, LGATrSlim, embed_vector, extract_vector, get_spurions
from lgatr.layers import SlimSelfAttention
from torch import Tensor, nn

from jetsmith.train.clustering.settings import ClusteringSettings

_IGNORED = -1e4  # as a bias of attention
_REFERENCE_PT = 30.0  # GeV; attention to a token of fixed weight measures the density of pT
_RESOLUTION = 0.02  # the angle below which the safe network cannot tell particles apart
_SOFT_PT = 1.0  # GeV
_HEAD_WIDTH = 32
_FIRST_SHARPNESS = 4.0  # 1/σ² of a shift's Gaussian kernel
_LEAST_EXPONENT = -30.0  # below it lie denormal products, which are slow


class Placed(NamedTuple):
    """For each particle: its place, its virtual four-vector, and the logit of being in a jet."""

    coordinates: Tensor
    vectors: Tensor
    in_jet: Tensor


def build_network(settings: ClusteringSettings) -> nn.Module:
    return PaperNetwork(settings) if settings.network == "paper" else SlimNetwork(settings)


def transverse(momenta: Tensor) -> Tensor:
    return momenta[..., 1:3].square().sum(-1).sqrt()


class PaperNetwork(nn.Module):
    """L-GATr on unscaled momenta. The place is the spatial part of its output vector."""

    references: Tensor

    def __init__(self, settings: ClusteringSettings) -> None:
        super().__init__()
        shape = settings.shape
        references = get_spurions(beam_spurion="xyplane", add_time_spurion=True)
        self.register_buffer("references", references, persistent=False)
        self.transformer = LGATr(
            num_blocks=shape.blocks,
            in_mv_channels=1 + len(references),
            out_mv_channels=1,
            hidden_mv_channels=shape.vector_channels,
            in_s_channels=3,
            out_s_channels=8,
            hidden_s_channels=shape.scalar_channels,
            # The defaults of the lgatr release that the paper built on.
            attention={"num_heads": shape.heads, "attn_ratio": 2, "multi_query": True},
            mlp={"mlp_ratio": 2},
        )
        self.in_jet = nn.Linear(9, 1)

    def forward(self, momenta: Tensor, charge: Tensor) -> Placed:
        pt = transverse(momenta)
        references = self.references.expand(*pt.shape, -1, -1)
        multivectors, scalars = self.transformer(
            torch.cat([embed_vector(momenta)[:, :, None], references], 2),
            torch.stack([charge, pt, momenta[..., 0]], -1),
            attn_mask=torch.where(pt > 0, 0.0, -1e30).to(pt.dtype)[:, None, None],
        )
        vectors = extract_vector(multivectors[:, :, 0])
        in_jet = self.in_jet(torch.cat([multivectors[:, :, 0, :1], scalars], -1))
        return Placed(vectors[..., 1:], vectors, in_jet[..., 0])


class _FusedAttention(SlimSelfAttention):  # type: ignore[misc]
    """lgatr's queries have strides for which torch falls back to a much slower kernel."""

    def _pre_attention_reshape(self, *parts: Tensor) -> tuple[Tensor, ...]:
        return tuple(part.contiguous() for part in super()._pre_attention_reshape(*parts))


class SlimNetwork(nn.Module):
    """L-GATr-slim on directions, which steers a few steps of mean shift on the η-φ cylinder.

    A particle's direction is the light-like vector of unit pT, so the Minkowski product of two is
    about ΔR²/2. Every sum over particles is weighted by pT. The safe network sees nothing else of
    a particle, which makes its output a smooth function of the event's energy flow.
    """

    references: Tensor
    reference_scalars: Tensor

    def __init__(self, settings: ClusteringSettings) -> None:
        super().__init__()
        shape, self._safe, self._scale = settings.shape, settings.safe, settings.scale
        own = 2 if self._safe else 4
        # Time, the two beams, and a token without a direction.
        references = torch.tensor([[1.0, 0, 0, 0], [1, 0, 0, 1], [1, 0, 0, -1], [0, 0, 0, 0]])
        kinds = nn.functional.pad(torch.eye(3)[[0, 1, 1, 2]], (own, 0))
        self.register_buffer("references", references, persistent=False)
        self.register_buffer("reference_scalars", kinds, persistent=False)
        self.transformer = LGATrSlim(
            num_blocks=shape.blocks,
            in_v_channels=1,
            out_v_channels=1,
            hidden_v_channels=shape.vector_channels,
            in_s_channels=own + 3,
            out_s_channels=_HEAD_WIDTH,
            hidden_s_channels=shape.scalar_channels,
            num_heads=shape.heads,
        )
        for block in self.transformer.blocks:
            block.attention = _FusedAttention(
                shape.vector_channels, shape.scalar_channels, shape.heads
            )
        self.steering = nn.Linear(_HEAD_WIDTH, 2 * settings.shifts)
        self.gate = nn.Sequential(
            nn.Linear(_HEAD_WIDTH + 2 * settings.shifts, _HEAD_WIDTH),
            nn.SiLU(),
            nn.Linear(_HEAD_WIDTH, _HEAD_WIDTH),
            nn.SiLU(),
            nn.Linear(_HEAD_WIDTH, 2),
        )
        self._start_local(shape.heads)

    def forward(self, momenta: Tensor, charge: Tensor) -> Placed:
        pt = transverse(momenta)
        along_x = torch.tensor([1.0, 0, 0]).to(momenta)
        spatial = torch.where(pt[..., None] > 0, momenta[..., 1:], along_x)
        start = _on_cylinder(spatial)
        weights, scalars = self._features(start, pt, momenta[..., 0], charge)
        log_weights = torch.where(weights > 0, weights.log(), _IGNORED)
        vectors, scalars = self._transform(_light_like(start), scalars, log_weights)
        place, seen = start + 0.1 * _tangent(start, vectors), [scalars]
        steering = self.steering(scalars)
        for step in range(steering.shape[-1] // 2):
            log_pull = log_weights + 2 * steering[..., 2 * step].tanh()
            sharpness = _FIRST_SHARPNESS * (2 * steering[..., 2 * step + 1].tanh()).exp()
            place, density = _mean_shift(place, log_pull, sharpness)
            travelled = ((place - start).square().sum(-1) + 0.01).sqrt()
            seen.append(torch.stack([2 * (density / _REFERENCE_PT).log(), 4 * travelled - 2], -1))
        in_jet, eagerness = self.gate(torch.cat(seen, -1)).unbind(-1)
        place = start + (2 * (in_jet + eagerness)).sigmoid()[..., None] * (place - start)
        return Placed(self._scale * place, _light_like(place), in_jet)

    def _features(
        self, start: Tensor, pt: Tensor, energy: Tensor, charge: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each particle's weight in sums, and its scalars."""
        abs_eta = start[..., 2].abs() - 1
        if not self._safe:
            logs = [(value + 0.1).log() for value in (pt, energy)]
            return pt, torch.stack([abs_eta, *logs, 2 * charge.abs()], -1)
        # The pT in a narrow cone stands in for the particle's own, which a split would change.
        distances = sum((x[:, :, None] - x[:, None]).square() for x in start.unbind(-1))
        exponents = torch.clamp(torch.as_tensor(distances) / (-2 * _RESOLUTION**2), _LEAST_EXPONENT)
        near = (exponents.exp() @ pt[..., None])[..., 0]
        return pt * near / (near + _SOFT_PT), torch.stack([abs_eta, (near + 0.5).log()], -1)

    def _transform(
        self, vectors: Tensor, scalars: Tensor, log_weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        events, count = vectors.shape[0], len(self.references)
        bias = log_weights - math.log(_REFERENCE_PT)
        scalars = nn.functional.pad(scalars, (0, 3))
        vectors, scalars = self.transformer(
            torch.cat([self.references.expand(events, -1, -1), vectors], 1)[:, :, None],
            torch.cat([self.reference_scalars.expand(events, -1, -1), scalars], 1),
            attn_mask=nn.functional.pad(bias, (count, 0))[:, None, None],
        )
        return vectors[:, count:, 0], scalars[:, count:]

    @torch.no_grad()
    def _start_local(self, heads: int) -> None:
        """Let each head begin as a Gaussian in ΔR of its own width, which saves much training."""
        self.transformer.linear_in.weight_v[0] = 1
        self.transformer.linear_out.weight_v.mul_(0.1)
        self.steering.weight.mul_(0.1)
        for block in self.transformer.blocks:
            weights = block.attention.linear_in.weight_v
            query, key, _ = weights.view(3, -1, heads, weights.shape[-1])
            query[0, :, 0] = torch.linspace(0.35, 0.1, heads)
            key[0, :, 0] = -query[0, :, 0]


def _on_cylinder(spatial: Tensor) -> Tensor:
    """(cos φ, sin φ, η)."""
    unit = spatial / spatial[..., :2].square().sum(-1, keepdim=True).sqrt()
    return torch.cat([unit[..., :2], unit[..., 2:].asinh()], -1)


def _light_like(place: Tensor) -> Tensor:
    """The four-vector of unit pT that points to a place on or near the cylinder."""
    across, eta = place[..., :2], place[..., 2:]
    across = across * (across.square().sum(-1, keepdim=True) + 1e-12).rsqrt()
    return torch.cat([eta.cosh(), across, eta.sinh()], -1)


def _tangent(place: Tensor, vectors: Tensor) -> Tensor:
    """The step on the cylinder that adding `vectors` to its direction makes, to first order."""
    cos, sin, eta = place.unbind(-1)
    t, x, y, z = vectors.unbind(-1)
    around = cos * y - sin * x
    return torch.stack([-sin * around, cos * around, z * eta.cosh() - t * eta.sinh()], -1)


def _mean_shift(place: Tensor, log_pull: Tensor, sharpness: Tensor) -> tuple[Tensor, Tensor]:
    """Move each particle to the mean of its neighbours, weighted by their pull and a Gaussian.

    Also give the sum of those weights. This is attention, whose kernels are the fastest. One more
    key, of zeros, has the weight 1: its share tells the sum, and keeps a lone particle in place.
    """
    pad = nn.functional.pad
    half_square = place.square().sum(-1, keepdim=True) / 2
    one = torch.ones_like(half_square)
    query = torch.cat([sharpness[..., None] * torch.cat([place, -half_square, one], -1), one], -1)
    key = pad(torch.cat([place, one, -half_square, log_pull[..., None]], -1), (0, 0, 1, 0))
    value = torch.cat([pad(place, (0, 0, 1, 0)), pad(0 * place, (0, 0, 1, 0), value=1.0)], -1)
    query, key, value = query[:, None], key[:, None], value[:, None]  # one head
    means = nn.functional.scaled_dot_product_attention(query, key, value, scale=1.0)[:, 0]
    return means[..., :3] + means[..., 3:] * place, 1 / means[..., 3]
