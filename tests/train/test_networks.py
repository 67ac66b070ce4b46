import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from train.stand_ins import fleet

from faultflux.cli import main
from faultflux.diagnose import diagnose
from faultflux.train import load_model, train

torch = pytest.importorskip("torch")

from faultflux.train.models.networks.architectures import Network, plan  # noqa: E402
from faultflux.train.models.networks.explanations import explain  # noqa: E402
from faultflux.train.models.networks.stem import Stem, whiten  # noqa: E402
from faultflux.train.models.networks.training_loop import has_converged  # noqa: E402
from faultflux.train.registry import NETWORKS  # noqa: E402

pairs = st.tuples(st.integers(1, 9), st.integers(1, 9))


@given(planes=st.integers(1, 3), kernel=pairs, stride=pairs, extra=pairs)
def test_the_fast_stem_is_the_plain_convolution_with_its_gradients(planes, kernel, stride, extra):
    torch.manual_seed(0)
    stem = Stem(planes, 5, kernel, stride).double()
    rows, columns = (
        torch.rand(2, planes, k + 3 * e).double().requires_grad_() for k, e in zip(kernel, extra)
    )
    plain = torch.nn.functional.conv2d(rows[..., None] * columns[:, :, None], stem.weight, stem.bias, stride)
    fast, slope = stem((rows, columns)), torch.randn_like(plain)
    torch.testing.assert_close(fast, plain)
    leaves = [stem.weight, stem.bias, rows, columns]
    torch.testing.assert_close(*(torch.autograd.grad(maps, leaves, slope) for maps in (fast, plain)))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_whitened_network_learns_alike_from_factors_and_from_images(name):
    torch.manual_seed(0)
    vectors = torch.rand(2, 1, 160)
    images = vectors[..., None] * vectors[:, :, None]
    network = Network(plan(name, (1, 160, 160), 5, rank_one=True, directions=48))
    whiten(network.stem, (vectors, vectors), 1e-4)
    network.double()
    fast, plain = network((vectors.double(), vectors.double())), network(images.double())
    slopes = (torch.autograd.grad(logits.square().sum(), network.parameters()) for logits in (fast, plain))
    torch.testing.assert_close(*slopes, atol=1e-5, rtol=1e-3)
    assert network.stem.kernel.shape[2:] == (60, 60) and network.stem.weight.shape[2:] == (48, 48)


@pytest.mark.parametrize(("name", "convolutions"), [*zip(NETWORKS, (4, 7, 7, 13))])
def test_the_layers_are_the_papers(name, convolutions):
    layers = list(Network(plan(name, (1, 500, 500), 5)).modules())
    kernels = [layer.kernel_size for layer in layers if isinstance(layer, torch.nn.Conv2d)]
    assert 1 + len(kernels) - kernels.count((1, 1)) == convolutions  # with the stem
    assert ((1, 1) in kernels) == name.startswith("resnet")  # only these have projections
    assert sum(isinstance(layer, torch.nn.Linear) for layer in layers) == 3
    assert not any("Norm" in type(layer).__name__ for layer in layers)


@given(name=st.sampled_from(NETWORKS), shape=st.tuples(st.integers(1, 3), *[st.integers(1, 300)] * 2))
def test_any_image_fits_any_network(name, shape):
    assert Network(plan(name, shape, 4))(torch.rand(2, *shape)).shape == (2, 4)


def test_grad_cam_finds_the_patch_that_decides_the_class():
    torch.manual_seed(0)
    images, labels = 0.1 * torch.rand(16, 1, 32, 32), torch.arange(16) % 2
    images[1::4, :, 3:9, 22:28] = images[3::4, :, 22:28, 3:9] = 1
    network = Network(plan("resnet9", (1, 32, 32), 2))
    optimizer = torch.optim.Adam(network.parameters())
    for _ in range(15):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(images), labels).backward()
        optimizer.step()
    seen = explain(network, images[[1, 3]], labels[[1, 3]], images[[1, 3]])
    peaks = [np.unravel_index(heat.argmax(), heat.shape) for heat in seen.heat]
    assert peaks[0][0] < 16 < peaks[0][1] and peaks[1][1] < 16 < peaks[1][0]
    assert list(seen.feature_maps) == [1, 3, 7]


def test_a_step_needs_nothing_that_apples_gpu_lacks(tmp_path, monkeypatch):
    """It has no foreach kernels and no float64, and it reads a non-blocking copy's source late."""
    monkeypatch.setattr(torch.nn.utils.clip_grad, "_has_foreach_support", lambda *_: False)
    monkeypatch.setattr(torch.nn.utils.clip_grad, "_device_has_foreach_support", lambda *_: False)
    trained = train(fleet(tmp_path / "data.h5"), model="cnn4", window=64, epochs=1, images_per_epoch=32)
    copies = []
    inputs = dataclasses.replace(trained.model.inputs, device=torch.device("mps"))
    monkeypatch.setattr(torch.Tensor, "to", lambda self, _, **how: copies.append((self.dtype, how)) or self)
    inputs.images(np.ones((2, 3, 64)))
    assert copies and all(each == (torch.float32, {"non_blocking": False}) for each in copies)


def test_diagnose_keeps_to_the_named_device(tmp_path, monkeypatch, capsys):
    data, folder = fleet(tmp_path / "data.h5"), tmp_path / "model"
    trained = train(data, folder, model="cnn4", window=64, epochs=1, images_per_epoch=32, device="cpu")
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))
    assert load_model(folder).model.inputs.device.type == "meta"
    assert diagnose(folder, data, device="cpu") == diagnose(trained, data, device="cpu")
    assert main(["diagnose", str(folder), str(data), "--device", "abacus"]) == 2
    assert "device: 'abacus' cannot be used" in capsys.readouterr().err


def test_convergence_is_a_loss_that_has_stopped_falling_or_is_gone():
    flat, falling = [1.6] * 6, [1.0, 0.8, 0.6, 0.5, 0.4, 0.3]
    assert not has_converged(flat[:3], flat[:3]) and has_converged(flat, flat)
    assert not has_converged(falling, falling) and has_converged([0.3], [0.005])
    assert not has_converged(falling, [1.0, 0.8, 0.6, 0.4, 0.5, 0.45])  # noise, while it still learns
    assert has_converged(falling, [1.0, 0.8, 0.7, 0.75, 0.8, 0.9])  # it only learns by heart


def test_an_easy_set_stops_early_at_the_lowest_rate(tmp_path):
    trained = train(fleet(tmp_path / "data.h5"), model="cnn4", window=64, images_per_epoch=320)
    fit = trained.results["fit"]
    assert trained.settings.encoder == "dq-ripple" and trained.results["accuracy"] == 1
    assert fit["converged"] and len(fit["history"]) <= 18
    assert [fit["history"][k]["learning_rate"] for k in (0, -1)] == pytest.approx([1e-3, 3e-5])


def test_one_phase_keeps_the_papers_image(tmp_path):
    quick = {"model": "cnn4", "window": 64, "epochs": 1, "images_per_epoch": 32}
    assert train(fleet(tmp_path / "data.h5"), channels=["a"], **quick).settings.encoder == "autocorrelation"
