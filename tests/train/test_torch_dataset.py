import multiprocessing

import pytest
from train.stand_ins import fleet

from faultflux.datasets.windows import load_windows
from faultflux.train.encoders import density

torch = pytest.importorskip("torch")

from faultflux.train.torch_dataset import WindowDataset  # noqa: E402


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_give_the_same_batches(tmp_path, method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    windows = load_windows(fleet(tmp_path / "data.h5"), 200, 50)
    dataset = WindowDataset(windows, density)
    torch.testing.assert_close(dataset[-1][0], torch.from_numpy(density(windows.read())[-1]))

    def batches(**workers):
        order = torch.Generator().manual_seed(0)
        return list(torch.utils.data.DataLoader(dataset, 16, shuffle=True, generator=order, **workers))

    alone = batches()
    assert sum(len(labels) for _, labels in alone) == len(windows)
    torch.testing.assert_close(batches(num_workers=2, multiprocessing_context=method), alone, rtol=0, atol=0)
