"""Fine-tune the default model on N-sulfinylamines, R-N=S=O, and print what that changes.

    python examples/fine_tune.py [--model FILE]

The labels are in data/core-hole/sulfinylamines. If that folder is missing they are computed, which
needs corehole[dft].
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import corehole

DATA = Path(__file__).parents[1] / "data/core-hole"
FAMILY = DATA / "sulfinylamines"
ENDS = ["", "F", "O", "N", "Cl", "N#C"]
CHAINS = "C CC CCC C(C) C(C)C CC(C) C(C)(C) C=C C=CC C#CC C1CC1 COC C(=O)C C(F)C".split()
N_TRAIN, N_TEST = 50, 20


def label_family(scratch: Path) -> None:
    from corehole.dft import label

    candidates = [f"{end}{chain}N=S=O" for chain in CHAINS for end in ENDS]
    known = sorted(DATA.glob("labelled/*.xyz"))
    picks = corehole.select(candidates, N_TRAIN + N_TEST, descriptor="ecfp", against=known).smiles
    splits = np.random.default_rng(0).permutation(["train"] * N_TRAIN + ["test"] * N_TEST)
    table = scratch / "picks.csv"
    rows = [f"{smiles},{split}" for smiles, split in zip(picks, splits, strict=True)]
    table.write_text("\n".join(["smiles,split", *rows]))
    label(table, FAMILY)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    base = corehole.Model(parser.parse_args().model)
    with tempfile.TemporaryDirectory() as scratch:
        if not FAMILY.exists():
            label_family(Path(scratch))
        tuned = corehole.train(FAMILY, scratch, base=base)

    print("| Molecules | Edge | Sites | Median tensor error | Change | 1s MAE (eV) |")
    print("|---|---|---|---|---|---|")
    for title, data in {"Held-out R-N=S=O": FAMILY, "The `test` split": DATA}.items():
        before, after = (corehole.evaluate(data, model=model) for model in (base, tuned))
        for edge in before:
            old, new = before[edge], after[edge]
            errors = old["median_tensor_error"], new["median_tensor_error"]
            print(
                f"| {title} | {edge} | {old['sites']} | {errors[0]:.3f} → {errors[1]:.3f} "
                f"| {100 * (errors[1] / errors[0] - 1):+.1f} % "
                f"| {old['binding_mae_ev']:.2f} → {new['binding_mae_ev']:.2f} |"
            )


if __name__ == "__main__":
    main()
