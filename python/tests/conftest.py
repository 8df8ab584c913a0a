import json
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

import corehole

matplotlib.use("agg")

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def benzene():
    """Its ring lies in the xy plane."""
    return REPOSITORY / "examples/benzene.xyz"


@pytest.fixture(scope="session")
def tyrosine():
    return REPOSITORY / "examples/tyrosine.xyz"


@pytest.fixture(scope="session")
def shard():
    """A small labelled data set with no training split."""
    return REPOSITORY / "data/core-hole/probes/amino-acids.xyz"


@pytest.fixture(scope="session")
def command():
    """Runs a command that the wheel installed."""

    def run(*arguments, program="corehole", status=0):
        line = [Path(sys.executable).with_name(program), *map(str, arguments)]
        finished = subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert finished.returncode == status, finished.stderr
        return finished

    return run


@pytest.fixture(scope="session")
def command_json(command):
    def run(*arguments):
        return list(map(json.loads, command(*arguments, "--format", "json").stdout.splitlines()))

    return run


@pytest.fixture(scope="session")
def training_data(shard, tmp_path_factory):
    """The same molecules with no splits, so that all are trained on."""
    path = tmp_path_factory.mktemp("data") / "small.xyz"
    path.write_text(shard.read_text().replace("split=", "former_split="))
    path.with_suffix(".npz").write_bytes(shard.with_suffix(".npz").read_bytes())
    return path


@pytest.fixture(scope="session")
def isd_model(training_data, tmp_path_factory):
    network = {"hidden": 16, "layers": 1}
    folder = tmp_path_factory.mktemp("isd")
    return corehole.train(training_data, folder, arch="isd", network=network, epochs=1)
