import pickle

import ase
import ase.io
import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem
from rdkit.Chem import AllChem

import corehole


def assert_close(found, expected):
    """Molecules that are run together round differently."""
    assert_allclose(found, expected, rtol=1e-3, atol=1e-6)


def test_benzene_absorbs_first_along_its_normal(benzene):
    carbon = corehole.predict(benzene, directions=["x", "y", "z"])["C"]
    first = carbon.peaks()[0]
    assert first.energy_ev == pytest.approx(285.1, abs=0.5)
    assert abs(first.direction[2]) > 0.99
    assert first.shares == {(0, 1, 2, 3, 4, 5): pytest.approx(1)}
    assert_allclose(carbon.binding_energies_ev, 290.4, atol=0.5)
    assert_close(carbon.polarised.mean(axis=0), carbon.spectrum)
    assert_close(carbon.site_spectra.sum(axis=0), carbon.spectrum)
    assert_close(carbon.along((0, 0, -2)), carbon.polarised[2])


def test_the_command_gives_the_same_numbers(tyrosine, command_json):
    options = ["--direction", "1,2,3", "--broaden", 0.5, "--seed", 3]
    lines = command_json("predict", tyrosine, "--smiles", "NCC=O", *options)
    found = corehole.predict([tyrosine, "NCC=O"], directions=(1, 2, 3), broaden_ev=0.5, seed=3)
    edges = [(one, edge) for one in found for edge in one.edges.values()]
    assert len(edges) == len(lines) == 6
    for line, (one, edge) in zip(lines, edges, strict=True):
        identity = [one.record_index, one.name, one.formula, one.geometry, edge.edge]
        assert identity == [line[key] for key in "record_index name formula geometry edge".split()]
        for key in ("energies_ev", "spectrum", "polarised"):
            assert_array_equal(np.float32(getattr(edge, key)), np.float32(line[key]))
        for key, array in {
            "atom_index": edge.atom_indices,
            "binding_energy_ev": edge.binding_energies_ev,
            "tensor": edge.tensors,
            "polarised": edge.site_polarised,
            "expected_error": edge.expected_errors,
        }.items():
            assert_array_equal(np.float32(array), np.float32([site[key] for site in line["sites"]]))


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".npz", ".txt"])
def test_files_are_the_commands(suffix, tyrosine, command, tmp_path):
    theirs, saved, streamed = (tmp_path / f"{name}{suffix}" for name in "abc")
    command("predict", tyrosine, "--smiles", "CO", "--atoms", "1,2", "-o", theirs)
    corehole.predict([tyrosine, "CO"], atom_indices=[0, 1]).save(saved)
    assert corehole.predict_to_file([tyrosine, "CO"], streamed, atom_indices=np.arange(2)) == []
    assert saved.read_bytes() == streamed.read_bytes() == theirs.read_bytes()


def test_a_raw_model_leaves_out_the_correction(tyrosine, command_json):
    raw = pickle.loads(pickle.dumps(corehole.Model().raw()))
    assert "corrections" in corehole.Model().card and "corrections" not in raw.card
    spectrum = corehole.predict(tyrosine, model=raw)["C"].spectrum
    assert_close(spectrum, command_json("predict", tyrosine, "--raw")[0]["spectrum"])
    assert not np.allclose(spectrum, corehole.predict(tyrosine)["C"].spectrum, rtol=0.05)


def test_every_kind_of_input_gives_the_same_spectra(tyrosine):
    expected = corehole.predict(str(tyrosine))
    atoms = ase.io.read(tyrosine)
    kinds = [
        atoms,
        (atoms.numbers, atoms.positions),
        [atoms.numbers.tolist(), atoms.positions.tolist()],
        expected.structure,
    ]
    alone = [*map(corehole.predict, kinds), corehole.predict(atoms.numbers, atoms.positions)]
    for found in [*alone, *corehole.predict(iter(kinds))]:
        assert_close(found["O"].tensors, expected["O"].tensors)


def test_an_rdkit_molecule_keeps_its_atom_order_and_its_frame():
    molecule = Chem.RenumberAtoms(Chem.MolFromSmiles("CCCO"), [1, 3, 0, 2])
    built = corehole.predict(molecule)
    assert (built.name, built.geometry, built["O"].atom_indices) == ("CCCO", "built", [1])
    assert built["C"].atom_indices[built["C"].binding_energies_ev.argmax()] == 3

    molecule = Chem.AddHs(molecule)
    AllChem.EmbedMolecule(molecule, randomSeed=1)
    given = corehole.predict(molecule)
    positions = molecule.GetConformer().GetPositions()
    assert given.geometry == "given"
    assert_allclose(given.structure.positions_angstrom, positions, atol=1e-5)


def test_a_periodic_structure_bonds_across_its_cell(benzene):
    atoms = ase.io.read(benzene)
    atoms.set_cell([20, 20, 20])
    atoms.pbc = True
    atoms.wrap()
    found = pickle.loads(pickle.dumps(corehole.predict(atoms)))
    assert_close(found["C"].spectrum, corehole.predict(benzene)["C"].spectrum)
    assert_array_equal(found.structure.cell_angstrom, 20 * np.eye(3))


def water(**options):
    return ase.Atoms("OH2", [[0, 0, 0.12], [0, 0.76, -0.47], [0, -0.76, -0.47]], **options)


@pytest.mark.parametrize(
    ("molecule", "cause"),
    [
        ("CCBr", "Br"),
        ("C[NH3+]", "charge"),
        (Chem.MolFromSmiles("C[O-]"), "charge"),
        (water(charges=[1, 0, 0]), "charge"),
        (water(info={"charge": -2}), "charge"),
        (water(magmoms=[2, 0, 0]), "multiplicity"),
        (water(pbc=True), "lattice|cell"),
        (([8, 1], np.zeros((3, 3))), "shape"),
        (([8.5, 1, 1], water().positions), "atomic numbers"),
        (([0, 1, 1], water().positions), "atomic number 0"),
        (([8, 1, 1], water().positions * np.nan), "finite|number"),
    ],
)
def test_what_the_model_cannot_treat_is_refused(molecule, cause):
    with pytest.raises(corehole.RefusedError, match=cause):
        corehole.predict(molecule)


def test_a_batch_keeps_its_places(tmp_path):
    table = tmp_path / "library.csv"
    table.write_text("smiles,name\nCO,methanol\nC1CC,open\n")
    molecules = pandas.Series(["O", None, table, np.nan, "missing.sdf", "C=O"])
    with pytest.warns(corehole.RefusedWarning, match="3 more") as caught:
        found = corehole.predict(molecules)
    assert [one.filename for one in caught if one.category is corehole.RefusedWarning] == [__file__]
    assert [one and one.formula for one in found] == ["H2O", None, "CH4O", None, None, None, "CH2O"]
    assert [error.record_index for error in found.refused] == [1, 3, 4, 5]
    assert f"{table}, line 3 (open)" in str(found.refused[1])
    spectra = found.spectra("C")[1]
    assert not spectra[0].any() and np.isnan(spectra[1]).all()
    assert_array_equal(spectra[6], found[6]["C"].spectrum)
    copy = pickle.loads(pickle.dumps(found))
    assert (len(copy), copy.refused[1].name, copy[6].record_index) == (7, "open", 6)


def test_a_smiles_is_never_taken_for_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "CO").write_text("CCCC\n")
    assert corehole.predict("CO").formula == "CH4O"
    assert corehole.predict(tmp_path / "CO").formula == "C4H10"


def test_errors_are_typed(benzene, tmp_path):
    for missing in ("missing.xyz", "missing.xlsx", tmp_path / "missing"):
        with pytest.raises(FileNotFoundError):
            corehole.predict(missing)
    with pytest.raises(FileNotFoundError):
        corehole.Model(tmp_path / "missing")
    for model in (benzene, "default-properties"):
        with pytest.raises(corehole.ModelError):
            corehole.predict("C", model=model)
    wrong = {"edges": "S", "directions": (0, 0, 0), "atom_indices": [-1], "broaden_ev": -1}
    for key, value in {**wrong, "threads": 0}.items():
        with pytest.raises(corehole.SettingsError):
            corehole.predict("C", **{key: value})
    for no_molecule in (3, pandas.DataFrame({"C": ["CCO"]})):
        with pytest.raises(TypeError):
            corehole.predict(no_molecule)


def test_no_input_or_earlier_result_is_lost(tmp_path):
    table = tmp_path / "library.csv"
    table.write_text("smiles\nCO\n")
    with pytest.raises(corehole.SettingsError):
        corehole.predict_to_file(table, table)
    with pytest.raises(corehole.RefusedError):
        corehole.predict_to_file(["CBr"], table)
    with pytest.warns(corehole.RefusedWarning), pytest.raises(corehole.RefusedError):
        corehole.predict(["CBr"]).save(table)
    assert table.read_text() == "smiles\nCO\n"
    assert list(tmp_path.iterdir()) == [table]


@pytest.mark.parametrize("has_tensors", [True, False])
def test_models_and_results_pickle(has_tensors, isd_model, tyrosine):
    model = corehole.Model() if has_tensors else isd_model
    expected = corehole.predict(tyrosine, model=model, directions=["x", "z"])
    again = corehole.predict(
        tyrosine, model=pickle.loads(pickle.dumps(model)), directions=["x", "z"]
    )
    for found in (again, pickle.loads(pickle.dumps(expected))):
        assert str(found) == str(expected)
        assert (found["C"].tensors is not None) == has_tensors
        for key in ("tensors", "site_spectra", "site_polarised", "expected_errors"):
            assert_array_equal(getattr(found["C"], key), getattr(expected["C"], key))
