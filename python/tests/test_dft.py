import re

import ase.build
import numpy as np
import pytest

import corehole
import corehole.dft
from corehole.dft._core_hole import compute_sites
from corehole.dft._label import plan, split_of


def fields(shard):
    return [dict(re.findall(r'(\w+)="(.*?)"(?= |$)', line)) for line in shard.open() if "=" in line]


def test_water_is_labelled_and_read_back(command, tmp_path):
    table, out = tmp_path / "mine.csv", tmp_path / "out"
    table.write_text('smiles,name\nCBr,bromide\nO,"a ""wet"" one"\nF,no absorber\n')
    finished = command(table, "-o", out, program="corehole-label", status=1)
    shard = out / "mine-00000.xyz"
    assert finished.stdout == f"{shard}\n"
    assert "line 2 (bromide)" in finished.stderr and "no C, N or O" in finished.stderr
    assert corehole.predict(shard).name == 'a "wet" one'
    assert [(one["smiles"], one["split"]) for one in fields(shard)] == [("O", split_of("O"))]

    # The model learnt from this labeller, so the two agree.
    oxygen = corehole.evaluate(out, split="all")["O"]
    assert oxygen["sites"] == 1 and oxygen["binding_mae_ev"] < 1.0

    written = shard.stat().st_mtime_ns
    assert corehole.dft.label(table, out).paths == [shard]
    assert shard.stat().st_mtime_ns == written
    table.write_text("smiles\nO\nN\n")
    with pytest.raises(corehole.DataError, match="other molecules"):
        corehole.dft.label(table, out)


def test_the_coarse_grid_and_fit_agree_with_labels_made_without_them(repository):
    shard = repository / "data/core-hole/labelled/second-00100.xyz"
    structure = corehole.predict(shard)[0].structure
    sites = compute_sites(structure.numbers.tolist(), structure.positions_angstrom)
    with np.load(shard.with_suffix(".npz")) as stored:
        ends = stored["count"].cumsum()[: len(sites)]
        offsets, dipoles = (np.split(stored[name], ends) for name in ("offset", "dipole"))
        thresholds = stored["threshold"][stored["molecule"] == 0]

    def near_edge(offsets_ev, dipoles_bohr):
        lines = np.exp(-0.5 * ((np.linspace(-8, 0, 80)[:, None] - offsets_ev) / 0.4) ** 2)
        return np.einsum("el,li,lj->eij", lines * (offsets_ev < 0), dipoles_bohr, dipoles_bohr)

    assert [site.threshold for site in sites] == pytest.approx(thresholds, abs=0.04)
    for site, offset, dipole in zip(sites, offsets, dipoles, strict=False):
        expected = near_edge(offset / 1e3, dipole / 2e4)
        difference = near_edge(site.energies - site.threshold, site.dipoles) - expected
        assert np.linalg.norm(difference) < 0.08 * np.linalg.norm(expected)


def test_a_record_keeps_its_split(tmp_path):
    assert split_of("O") != "valid"
    water = tmp_path / "water.xyz"
    water.write_text('3\nsplit="Val" source="x"\nO 0 0 0.12\nH 0 0.76 -0.47\nH 0 -0.76 -0.47\n')
    (info,) = fields(*corehole.dft.label(water, tmp_path / "out").paths)
    assert (info["split"], info["source"], info["geometry"]) == ("valid", "x", "given")


def test_what_dft_cannot_treat_is_refused(tmp_path):
    periodic = ase.build.molecule("H2O", vacuum=5, pbc=True)
    with pytest.warns(corehole.RefusedWarning):
        found = corehole.dft.label([periodic, "C" * 31, "[OH-]"], tmp_path)
    assert found.paths == list(tmp_path.iterdir()) == []
    for error, cause in zip(found.refused, ["periodic", "limit is 30", "charge"], strict=True):
        assert cause in str(error)


def test_splits_are_about_eight_to_one_to_one():
    splits = [split_of("C" * length) for length in range(1, 1001)]
    shares = [splits.count(part) for part in ("train", "valid", "test")]
    assert shares == pytest.approx([800, 100, 100], abs=40)


def test_the_queue_keeps_its_shard_names(repository, tmp_path):
    queue = repository / "data/core-hole/queue.xyz.gz"
    names = [shard.path.name for shard in plan([queue], tmp_path, shard="1/2")]
    assert names[:2] == ["queue-00020.xyz", "queue-00060.xyz"]
