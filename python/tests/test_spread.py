import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster

import corehole

GROUPS = ["", "C", "O", "N", "F", "Cl", "CC", "OC", "NC", "N#C", "O=C", "CO", "CS", "CCC", "FC"]
LIBRARY = [f"{group}c1ccc({'C' * length}O)cc1" for group in GROUPS for length in range(1, 9)]


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(processes=True, **options) as cluster, Client(cluster) as client:
        yield client


def carbon_rows(paths):
    archives = [np.load(path) for path in paths]
    return [
        np.concatenate([archive[key][archive["edge"] == "C"] for archive in archives])
        for key in ("record_index", "spectrum")
    ]


def test_every_molecule_is_answered_once_though_a_worker_is_killed(client, tmp_path):
    library, folder = tmp_path / "library.smi", tmp_path / "out"
    library.write_text("\n".join(LIBRARY * 5))
    workers, unfinished = client.run(os.getpid), []

    def kill_a_worker(done, total):
        if done == 3:
            os.kill(min(workers.values()), signal.SIGKILL)
            unfinished.append(total - len(list(folder.glob("part-*"))))

    found = corehole.spread(client, library, folder, partition_size=13, progress=kill_a_worker)
    assert unfinished[0] > 0
    client.wait_for_workers(2)
    assert min(workers.values()) not in client.run(os.getpid).values()
    indices, spectra = carbon_rows(found.paths)
    assert indices.tolist() == list(range(600))
    np.testing.assert_allclose(spectra[-120:], corehole.predict(LIBRARY).spectra("C")[1], atol=1e-5)
    assert sorted(folder.iterdir()) == [folder / "job.json", *found.paths]


@pytest.mark.filterwarnings("ignore::corehole.RefusedWarning")
def test_a_rerun_does_only_what_is_missing(client, benzene, tmp_path):
    molecules = ["CBr", "CI", benzene, *LIBRARY[:4]]
    first = corehole.spread(client, molecules, tmp_path, partition_size=2)
    first.paths[2].unlink()
    kept = first.paths[1].stat().st_mtime_ns
    second = corehole.spread(client, molecules, tmp_path, partition_size=2)
    assert (first.computed, second.computed) == (4, 1)
    assert second.paths[1].stat().st_mtime_ns == kept
    assert [error.record_index for error in second.refused] == [0, 1]
    assert carbon_rows(second.paths[1:])[0].tolist() == [2, 3, 4, 5, 6]
    with pytest.raises(corehole.DataError, match="input"):
        corehole.spread(client, molecules[::-1], tmp_path, partition_size=2)
    with pytest.raises(corehole.DataError, match="directions"):
        corehole.spread(client, molecules, tmp_path, partition_size=2, directions="z")


def test_labelling_is_spread_too(client, tmp_path):
    found = corehole.spread(client, ["O"], tmp_path, task="label")
    assert corehole.evaluate(*found.paths, split="all")["O"]["sites"] == 1
    assert corehole.spread(client, ["O"], tmp_path, task="label").computed == 0


def test_a_model_and_its_results_cross_processes(client, isd_model):
    remote = client.submit(corehole.predict, "CCO", model=isd_model).result()
    local = corehole.predict("CCO", model=isd_model)
    np.testing.assert_array_equal(remote["C"].spectrum, local["C"].spectrum)
