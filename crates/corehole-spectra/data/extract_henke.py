"""Write henke-f2.csv from the periodictable package: python extract_henke.py > henke-f2.csv"""

import periodictable

print("symbol,energy_ev,f2")
for symbol in ("H", "C", "N", "O", "F", "S", "Cl"):
    energies_kev, _, f2 = periodictable.elements.symbol(symbol).xray.sftable
    for energy_kev, value in zip(energies_kev, f2, strict=True):
        print(f"{symbol},{energy_kev * 1e3:.6g},{value:.6g}")
