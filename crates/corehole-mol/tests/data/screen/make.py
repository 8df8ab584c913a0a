"""Write cases.xyz: RDKit geometries, each with the verdict that its chemistry calls for."""

from pathlib import Path

from rdkit import Chem
from rdkit.Chem import AllChem

CASES = {
    "ok": """C[N+](=O)[O-] CO[N+](=O)[O-] [O-][n+]1ccccc1 C[N+](C)(C)[O-] C=[N+](C)[O-] CC#[N+][O-]
        [C-]#[O+] C[N+]#[C-] CN=[N+]=[N-] C=[N+]=[N-] O=[O+][O-] O=S=O O=S(=O)=O CS(C)=O CS(C)(=O)=O
        O=S(=O)(F)F CS(C)(=N)=O C=S(C)C C=S(C)(C)=O CC(=O)[CH-][n+]1ccccc1 OCl(=O)(=O)=O
        NC(=[NH2+])NCCC(=O)[O-] C[N+](C)(C)CC(=O)[O-] C[n+]1cc([O-])on1 C1C2CC1C2 c1ccc2cccc2cc1
        O=C=C=C=O C1#CCCCCCC1 N#CC#N FC(F)=C(F)F Fc1c(F)c(F)c(F)c(F)c1F O=C1C=CC(=O)C=C1 [H][H] Cl""",
    # An ion or a radical cannot be told from a molecule that lacks hydrogens.
    "hydrogens are missing": """[NH4+] CC(=O)[O-] c1cc[nH+]cc1 [O]c1ccccc1 O=[N+]([O-])[O-] [O-]C(=O)C([O-])=O
        [O-]S([O-])(=O)=O [NH3+]CC[NH3+] C[n+]1ccccc1CCc1cccc[n+]1C NC(=[NH2+])NCCNC(N)=[NH2+]
        [NH3+]CC(C[NH3+])[N+](=O)[O-] [CH2]c1cccc([CH2])c1 [O-]C(=O)c1ccc(C([O-])=O)c(N)c1 C[S+](C)C
        CC1(C)CCCC(C)(C)N1[O]""",
    "multiplicity 3": "O=O",
}

with Path(__file__).with_name("cases.xyz").open("w") as out:
    for verdict, listed in CASES.items():
        for smiles in listed.split():
            molecule = Chem.AddHs(Chem.MolFromSmiles(smiles))
            assert AllChem.EmbedMolecule(molecule, randomSeed=1, useBasicKnowledge=False) == 0, (
                smiles
            )
            count, _, *rows = Chem.MolToXYZBlock(molecule, precision=2).splitlines()
            print(count, f'name="{smiles}" verdict="{verdict}"', sep="\n", file=out)
            print(*(" ".join(row.split()) for row in rows), sep="\n", file=out)
