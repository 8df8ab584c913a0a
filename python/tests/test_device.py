import pytest

import corehole

CALLS = [
    lambda device, _: corehole.predict("CO", device=device),
    lambda device, folder: corehole.predict_to_file("CO", folder / "out.npz", device=device),
    lambda device, _: corehole.average(["CO"], device=device),
    lambda device, _: corehole.properties(["CO"], device=device),
    lambda device, _: corehole.select(["CO", "CC"], 1, device=device),
    lambda device, folder: corehole.train(folder, folder / "run", device=device),
    lambda device, folder: corehole.evaluate(folder, device=device),
]


@pytest.mark.parametrize("call", CALLS)
def test_no_call_falls_back_to_the_cpu(call, tmp_path):
    """The tested wheel is built without GPU support."""
    with pytest.raises(corehole.DeviceError, match="--features wgpu"):
        call("gpu", tmp_path)
    with pytest.raises(corehole.SettingsError, match="choose from cpu, gpu"):
        call("cuda", tmp_path)
    assert not any(tmp_path.iterdir())
