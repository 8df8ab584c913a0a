import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import corehole
from corehole import metrics

LIBRARY = ["CCO", "c1ccccc1", "CC(C)=O", "O"]


@pytest.fixture(scope="module")
def acetone():
    carbon = corehole.predict("CC(C)=O", broaden_ev=0.5)["C"]
    return carbon.energies_ev + 0.4, 7 * carbon.spectrum


@pytest.fixture(scope="module")
def acetone_file(acetone, tmp_path_factory):
    path = tmp_path_factory.mktemp("measured") / "acetone.csv"
    energies_ev = np.arange(275, 325, 0.1)
    rows = np.c_[energies_ev, np.interp(energies_ev, *acetone, left=0, right=acetone[1].mean())]
    np.savetxt(path, rows, delimiter=",", header="energy,norm", comments="")
    return path


def assert_same_fields(result, line, keys):
    for key in keys.split():
        assert_allclose(getattr(pickle.loads(pickle.dumps(result)), key), line[key], 1e-5, 1e-12)
    assert result.plot().lines


def test_xps(command_json):
    found = corehole.xps("CC(C)=O", width_ev=0.6, reference_ev=284.8)
    assert list(found["C"].lines) == [(0, 2), (1,)]
    assert found["C"].lines[0, 2] == pytest.approx(284.8)
    lines = command_json("xps", "--smiles", "CC(C)=O", "--width", 0.6, "--reference", 284.8)
    assert_same_fields(found["O"], lines[1], "energies_ev spectrum")


def test_eels(benzene, command_json):
    found = corehole.eels(benzene, beam_kv=100, convergence_mrad=1, collection_mrad=3)["C"]
    (line,) = command_json("eels", benzene, "--kv", 100, "--convergence", 1, "--collection", 3)
    assert_same_fields(found, line, "spectrum parallel_weight magic_angle_mrad")


def test_optical_constants(benzene, acetone_file, command_json):
    unit = corehole.predict(benzene, atom_indices=[0, 1])
    found = corehole.optical(unit, 0.9, axis="pi")
    (line,) = command_json("optical", benzene, "--density", 0.9, "--axis", "pi", "--atoms", "1,2")
    assert found.formula == "C2H2"
    assert_same_fields(found, line, "energies_ev delta_para beta_para delta_perp beta_perp")

    found = corehole.optical_from_measurement(acetone_file, 0.8, "C3H6O")
    options = "--density", 0.8, "--formula", "C3H6O"
    (line,) = command_json("optical", "--measured", acetone_file, *options)
    assert_same_fields(found, line, "delta_para beta_para")


def test_compare_recovers_the_shift(acetone, acetone_file, command_json):
    found = corehole.compare(acetone, "CC(C)=O")
    assert found.shift_ev == pytest.approx(0.4, abs=0.03)
    assert found.correlation > 0.99
    (line,) = command_json("compare", acetone_file, "--smiles", "CC(C)=O")
    assert_same_fields(corehole.compare(acetone_file, "CC(C)=O"), line, "shift_ev scale fitted")
    with pytest.raises(corehole.RefusedError, match="no C edge"):
        corehole.compare(acetone, "O")
    with pytest.raises(corehole.DataError):
        corehole.compare((acetone[0], 0 * acetone[1]), "CC(C)=O")
    with pytest.raises(corehole.DataError, match="acetone.csv"):
        corehole.read_spectrum(acetone_file, "absent")


def test_match_ranks_the_right_molecule_first(acetone):
    with pytest.warns(corehole.RefusedWarning):
        found = corehole.match(acetone, [*LIBRARY, "CBr"])
    assert [found.candidates[place].record_index for place in (0, -1)] == [2, 3]
    assert [error.record_index for error in found.refused] == [4]


def test_unmix_recovers_the_fractions():
    energies_ev, spectra = corehole.predict(LIBRARY).spectra("C")
    found = corehole.unmix((energies_ev, [0, 0.25, 0.75, 0] @ spectra), LIBRARY)
    fractions = {one.record_index: one.mole_fraction for one in found.components}
    assert_allclose([fractions[index] for index in range(4)], [0, 0.25, 0.75, 0], atol=0.03)
    assert np.shape([one.part for one in found.components]) == (4, len(found.fitted))


@pytest.mark.filterwarnings("ignore:the spectra differ")
@pytest.mark.parametrize("knows_the_molecule", [False, True])
def test_tilt_recovers_a_film(knows_the_molecule, benzene):
    carbon, angles_deg = corehole.predict(benzene)["C"], [20, 55, 90]
    axial = np.cos(np.radians(30)) ** 2
    spectra = []
    for normal in np.cos(np.radians(angles_deg)) ** 2:
        share = normal * axial + (1 - normal) * (1 - axial) / 2
        curve = share * carbon.along("z") + (1 - share) * carbon.along("x")
        spectra.append((carbon.energies_ev, curve))
    molecule = benzene if knows_the_molecule else None
    found = corehole.tilt(spectra, angles_deg, (284, 286), molecule=molecule)
    assert found.tilt_deg == pytest.approx(30, abs=0.2 if knows_the_molecule else 2)
    assert len(found.plot().lines) == 2


def test_average_weights_the_frames():
    frames = ["CCO", "COC"]
    weights = corehole.boltzmann_weights([0, 0.5924849 * np.log(3)])
    assert_allclose(weights, [0.75, 0.25], atol=1e-5)
    found = corehole.average(frames, weights=weights, directions="z")["C"]
    assert_allclose(found.spectrum, weights @ corehole.predict(frames).spectra("C")[1], atol=1e-6)
    assert_allclose(found.polarised[0], found.tensor[2], atol=1e-7)
    assert found.plot().collections
    with pytest.raises(corehole.SettingsError, match="1 weights"):
        corehole.average(frames, weights=[1])


def test_metrics_have_their_closed_forms():
    assert metrics.mse([[0, 1]], [[2, 1]]) == 2
    assert metrics.sam([1, 0], [3, 3]) == pytest.approx(np.pi / 4)
    assert metrics.pearson([1, 2, 3], [6, 4, 2]) == pytest.approx(-1)
    assert metrics.sde([5, 5, 5, 5]) == pytest.approx(2)
    assert metrics.wdud([1], 0, 2) == pytest.approx(0.5)
    assert metrics.mpd(["CCO", "OCC"]) == 0 < metrics.mpd(["CCO", "c1ccccc1"], "maccs")
    # An off-diagonal element counts twice.
    assert metrics.tensor_error(np.eye(6, 2) + np.eye(6, 2, -3), np.eye(6, 2)) == pytest.approx(
        2**0.5
    )
    noisy = metrics.poisson_noise(np.ones(4000), 100, seed=1)
    assert (noisy.mean(), noisy.std()) == pytest.approx((1, 0.1), abs=0.01)
    with pytest.raises(corehole.SettingsError):
        metrics.sam([0, 0], [1, 1])
