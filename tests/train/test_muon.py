import numpy as np
import pytest
import torch

from jetsmith.train.muon import Muon


def after_steps(optimizer, start, gradients, rate=0.01, weight_decay=0.1):
    parameter = torch.tensor(start, requires_grad=True)
    stepper = optimizer([parameter], weight_decay=weight_decay)
    stepper.param_groups[0]["lr"] = rate
    for gradient in gradients:
        parameter.grad = torch.tensor(gradient)
        stepper.step()
    return parameter.detach().numpy()


@pytest.mark.parametrize("shape", [(7,), (1, 9)])
def test_biases_and_narrow_layers_follow_adam(shape):
    start, *gradients = np.random.default_rng(0).normal(size=(6, *shape))
    ours, theirs = (after_steps(kind, start, gradients) for kind in (Muon, torch.optim.AdamW))
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize("shape", [(8, 25), (25, 8), (8, 1, 5, 5)])
def test_a_step_moves_a_layer_equally_in_all_directions(shape):
    noise = np.random.default_rng(0).normal(size=shape)
    left, _, right = np.linalg.svd(noise.reshape(len(noise), -1), full_matrices=False)
    gradient = (left * np.geomspace(1, 100, 8) @ right).reshape(shape)
    moved = after_steps(Muon, np.zeros(shape), [gradient], rate=1).reshape(len(noise), -1)
    np.testing.assert_allclose(left.T @ -moved @ right.T, np.eye(8), atol=0.33)


def test_a_layer_without_a_gradient_stays():
    still = after_steps(Muon, np.ones((5, 5)), np.zeros((2, 5, 5)), weight_decay=0)
    assert (still == 1).all()
