"""Speed baseline: one 3D structure for each SMILES, by RDKit's ETKDG and MMFF94.

    conformers.py SMILES_FILE

The last line printed is one JSON object. The time leaves out interpreter start-up and imports.
"""

import json
import sys
import time
from pathlib import Path

from rdkit import Chem
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers


def main() -> None:
    smiles = Path(sys.argv[1]).read_text().split()
    start = time.perf_counter()
    for text in smiles:
        molecule = Chem.AddHs(Chem.MolFromSmiles(text))
        if rdDistGeom.EmbedMolecule(molecule, randomSeed=0) == 0:
            rdForceFieldHelpers.MMFFOptimizeMolecule(molecule)
    print(json.dumps({"molecules_per_s": len(smiles) / (time.perf_counter() - start)}))


if __name__ == "__main__":
    main()
