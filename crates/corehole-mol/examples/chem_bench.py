"""Compares the `chem` module with RDKit, in CPU time on one thread; needs numpy and rdkit.

    chem_bench.py BINARY graphs FILE.smi     scaffolds, features and fingerprints
    chem_bench.py BINARY build FILE.smi      success and time from SMILES to 3D
    chem_bench.py BINARY geometry            errors on the B3LYP structures of the test split

BINARY is the built `chem_bench` example. RDKit builds with ETKDGv3 and MMFF94 at their defaults.
"""

import gzip
import itertools
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from rdkit import Chem, RDLogger
from rdkit.Chem import AllChem, MACCSkeys, rdDetermineBonds, rdFingerprintGenerator, rdMolTransforms
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

DATA = Path(__file__).resolve().parents[3] / "data" / "core-hole"


def run_ours(binary: str, operation: str, path: str) -> tuple[str, float]:
    """The output, and the CPU seconds of the whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run([binary, operation, path], check=True, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def frames(text: str) -> Iterator[list[str]]:
    lines = iter(text.splitlines())
    for count in lines:
        yield [count, *itertools.islice(lines, int(count) + 1)]


def rdkit_build(molecule: Chem.Mol) -> Chem.Mol | None:
    molecule = Chem.AddHs(molecule)
    if AllChem.EmbedMolecule(molecule, randomSeed=1) < 0:
        return None
    return molecule if AllChem.MMFFOptimizeMolecule(molecule) >= 0 else None


def compare(binary: str, operation: str, path: str, peer: Callable[[Chem.Mol], object]) -> None:
    smiles = [line.split()[0] for line in Path(path).read_text().splitlines()]
    output, ours = run_ours(binary, operation, path)
    start = time.process_time()
    failures = sum(peer(Chem.MolFromSmiles(text)) is None for text in smiles)
    theirs = time.process_time() - start
    scale = 1e6 / len(smiles)
    print(
        f"{operation}: {ours * scale:.1f} us, RDKit {theirs * scale:.1f} us, {theirs / ours:.1f}x"
    )
    if operation == "build":
        empty = sum(frame[0] == "0" for frame in frames(output))
        print(f"  of {len(smiles)}, {empty} failed; with RDKit, {failures}")


def errors(reference: Chem.Mol, built: Chem.Mol) -> Iterator[tuple[str, float]]:
    """The error of each bond and angle, with a label that says whether it has a hydrogen."""
    paths = [(bond.GetBeginAtom(), bond.GetEndAtom()) for bond in reference.GetBonds()]
    for apex in reference.GetAtoms():
        paths += [(a, apex, b) for a, b in itertools.combinations(apex.GetNeighbors(), 2)]
    for atoms in paths:
        measure = rdMolTransforms.GetBondLength if len(atoms) == 2 else rdMolTransforms.GetAngleDeg
        indices = [atom.GetIdx() for atom in atoms]
        found, known = (measure(each.GetConformer(), *indices) for each in (built, reference))
        hydrogen = any(atom.GetAtomicNum() == 1 for atom in atoms)
        yield measure.__name__[3:] + (" with H" if hydrogen else ""), found - known


def geometry(binary: str) -> None:
    texts = [path.read_text() for path in sorted(DATA.glob("labelled/*.xyz"))]
    texts.append(gzip.decompress((DATA / "queue.xyz.gz").read_bytes()).decode())
    wanted = (frame for frame in frames("".join(texts)) if '"b3lyp" split="test"' in frame[1])
    blocks = list({frame[1].split()[0]: "\n".join(frame) + "\n" for frame in wanted}.values())
    with tempfile.NamedTemporaryFile("w", suffix=".xyz") as file:
        file.write("".join(blocks))
        file.flush()
        output, _ = run_ours(binary, "build", file.name)
    found: dict[tuple[str, str], list[float]] = {}
    compared = 0
    for block, frame in zip(blocks, frames(output), strict=True):
        reference = Chem.MolFromXYZBlock(block)
        try:
            rdDetermineBonds.DetermineBonds(reference)
        except ValueError:
            continue
        theirs = rdkit_build(reference)
        if theirs is None or frame[0] == "0":
            continue
        compared += 1
        for name, built in (
            ("ours", Chem.MolFromXYZBlock("\n".join(frame) + "\n")),
            ("RDKit", theirs),
        ):
            for kind, error in errors(reference, built):
                found.setdefault((kind, name), []).append(error)
    print(f"RMS errors on the {compared} of {len(blocks)} molecules that both built")
    for (kind, name), values in sorted(found.items()):
        print(f"  {kind}, {name}: {np.sqrt(np.mean(np.square(values))):.4f}")


def main() -> None:
    RDLogger.DisableLog("rdApp.*")
    match sys.argv[1:]:
        case [binary, "graphs", path]:
            morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2)
            compare(binary, "scaffold", path, lambda molecule: MurckoScaffoldSmiles(mol=molecule))
            # RDKit has no featuriser of its own, so its side is the parsing alone.
            compare(binary, "features", path, lambda molecule: molecule)
            compare(binary, "ecfp", path, morgan.GetSparseCountFingerprint)
            compare(binary, "maccs", path, MACCSkeys.GenMACCSKeys)
        case [binary, "build", path]:
            compare(binary, "build", path, rdkit_build)
        case [binary, "geometry"]:
            geometry(binary)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
