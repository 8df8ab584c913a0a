import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

import corehole

RINGS = ["c1ccccc1", "c1ccncc1", "C1CC1", "C1CCOC1", "c1ccoc1", "C1CCNC1", "C1CCC1", "c1cnc[nH]1"]
LIBRARY = [group + ring for ring in RINGS for group in ("C", "O", "N#C")]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "library.csv"
    path.write_text("\n".join(["smiles", *LIBRARY]))
    return path


def column(finished, name):
    return [row[name] for row in csv.DictReader(io.StringIO(finished.stdout))]


@pytest.mark.parametrize(
    ("method", "descriptor"),
    [("logdet", "gnn"), ("logdet", "spectral"), ("maxmin", "ecfp"), ("random", "maccs")],
)
def test_picks_are_the_commands(method, descriptor, table, command):
    found = corehole.select(LIBRARY, 5, method=method, descriptor=descriptor)
    theirs = command("select", table, "-k", 5, "--method", method, "--descriptor", descriptor)
    assert found.record_indices.tolist() == list(map(int, column(theirs, "record_index")))
    assert_allclose(found.gains, np.float64(column(theirs, "gain")), rtol=1e-4)


def test_what_is_held_is_not_picked():
    found = corehole.select(LIBRARY, 2, descriptor="ecfp", against=LIBRARY[2:])
    assert sorted(found.record_indices) == [0, 1]


def test_vectors_are_used_as_they_are():
    vectors = np.asfortranarray([[3, 0, 0], [np.nan, 0, 0], [2.9, 0.1, 0], [0, 0, 1]])
    with pytest.warns(corehole.RefusedWarning, match=r"vectors\[1\]"):
        found = corehole.select(vectors, 2)
    assert found.record_indices.tolist() == [0, 3]
    assert_allclose(found.gains, np.log([10, 2]), rtol=1e-5)
    with pytest.raises(corehole.SettingsError, match="logdet, maxmin"):
        corehole.select(vectors, 2, method="best")


def test_a_split_is_the_commands_and_keeps_its_places(table, command):
    with pytest.warns(corehole.RefusedWarning):
        found = corehole.split(["C1CC", *LIBRARY], fractions=(0.5, 0.25, 0.25))
    theirs = command("split", table, "--fractions", "0.5,0.25,0.25")
    assert found.parts.tolist() == ["", *column(theirs, "split")]
    assert found.scaffolds == ["", *column(theirs, "scaffold")]
    assert sorted([*found.train, *found.valid, *found.test]) == list(range(1, 25))


def test_properties_are_the_commands_or_withheld(command):
    with pytest.warns(corehole.RefusedWarning):
        found = corehole.properties(["C1CC", "CCBr", "CCO"])
    assert np.isnan(found.values[:2]).all() and np.isnan(found.descriptors[0]).all()
    assert np.isfinite(found.descriptors[1:]).all()
    theirs = command("properties", "--smiles", "CCO")
    for name in found.names:
        assert found[name][2] == pytest.approx(float(*column(theirs, name)), rel=1e-4)
    assert found.to_pandas().shape == (3, 12)
