//! The 166 public MACCS keys (Durant et al., J. Chem. Inf. Comput. Sci. 42, 1273, 2002), with the
//! meanings that RDKit gives them.

use std::sync::LazyLock;

use super::pattern::{Pattern, Target};
use super::{BondKind, Molecule};

/// The MACCS keys, equal to RDKit's. Key `k`, from 1 to 166, is bit `k % 64` of word `k / 64`.
pub fn maccs_keys(molecule: &Molecule) -> [u64; 3] {
    static PATTERNS: LazyLock<Vec<Pattern>> =
        LazyLock::new(|| SUBSTRUCTURES.iter().map(|row| Pattern::new(row.2)).collect());
    let mut keys = [0; 3];
    let mut set = |key: usize| keys[key / 64] |= 1 << (key % 64);
    molecule.atoms.iter().filter_map(|atom| element_key(atom.element.number())).for_each(&mut set);
    let mut target = Target::new(molecule);
    let mut last_found = 0;
    for (&(key, count, _), pattern) in SUBSTRUCTURES.iter().zip(PATTERNS.iter()) {
        if key != last_found && target.has(pattern, count) {
            set(key);
            last_found = key;
        }
    }
    let is_aromatic = |&bond: &usize| molecule.bonds[bond].kind == BondKind::Aromatic;
    if molecule.rings.iter().filter(|ring| ring.bonds.iter().all(is_aromatic)).count() > 1 {
        set(125);
    }
    if molecule.n_components() > 1 {
        set(166);
    }
    keys
}

fn element_key(number: u8) -> Option<usize> {
    Some(match number {
        104 => 2,
        32..=34 | 50..=52 | 82..=84 => 3,
        89..=103 => 4,
        21 | 22 | 39 | 40 | 72 => 5,
        57..=71 => 6,
        23..=25 | 41..=43 | 73..=75 => 7,
        26..=28 | 44..=46 | 76..=78 => 9,
        4 | 12 | 20 | 38 | 56 | 88 => 10,
        29 | 30 | 47 | 48 | 79 | 80 => 12,
        5 | 13 | 31 | 49 | 81 => 18,
        14 => 20,
        53 => 27,
        15 => 29,
        3 | 11 | 19 | 37 | 55 | 87 => 35,
        9 => 42,
        35 => 46,
        17 => 103,
        _ => return None,
    })
}

/// Key, the number of matches it takes, and pattern. Rows with the same key are alternatives.
#[rustfmt::skip]
const SUBSTRUCTURES: &[(usize, usize, &str)] = &[
    (8, 1, "R4 @Q @A @A >"), (11, 1, "R4 @A @A @A >"), (13, 1, "O N C < C"), (14, 1, "S -S"),
    (15, 1, "O C O < O"), (16, 1, "R3 @Q @A >"), (17, 1, "C #C"), (19, 1, "R @A @A @A @A @A @A >"),
    (21, 1, "Q C Q < =C"), (22, 1, "R3 @A @A >"), (23, 1, "N C O < O"), (24, 1, "N -O"),
    (25, 1, "N C N < N"), (26, 1, "C %C @A < @A"), (28, 1, "Q CH2 Q"), (30, 1, "Q C < C < C < A"),
    (31, 1, "X Q"), (32, 1, "S C < N"), (33, 1, "S N"), (34, 1, "CH2 =A"), (36, 1, "RS"),
    (37, 1, "N C O < N"), (38, 1, "N C C < N"), (39, 1, "S O < O < O"), (40, 1, "S -O"),
    (41, 1, "N #C"), (43, 1, "QH A QH"), (44, 1, "rare"), (45, 1, "N C =C"), (47, 1, "S A N"),
    (48, 1, "Q O < O < O"), (49, 1, "ion"), (50, 1, "C =C C < C"), (51, 1, "S C < O"),
    (52, 1, "N N"), (53, 1, "QH A A A QH"), (54, 1, "QH A A QH"), (55, 1, "S O < O"),
    (56, 1, "N O < O < C"), (57, 1, "RO"), (58, 1, "S Q < Q"), (59, 1, "S ~A :A"), (60, 1, "S =O"),
    (61, 1, "S A < A < A"), (62, 1, "R !R"), (63, 1, "N =O"), (64, 1, "S !R"), (65, 1, "N :C"),
    (66, 1, "C C < C < C < A"), (67, 1, "S Q"), (68, 1, "QH QH"), (69, 1, "QH Q"),
    (70, 1, "N Q < Q"), (71, 1, "N O"), (72, 1, "O A A O"), (73, 1, "S =A"), (74, 1, "CH3 A CH3"),
    (75, 1, "RN !A"), (76, 1, "C =C A < A"), (77, 1, "N A N"), (78, 1, "N =C"), (79, 1, "N A A N"),
    (80, 1, "N A A A N"), (81, 1, "S A A < A"), (82, 1, "QH CH2 A"), (83, 1, "Q @A @A @A @A >"),
    (84, 1, "NH2"), (85, 1, "N C < C < C"), (86, 1, "Q -CH2/3 < -CH2/3"), (87, 1, "X !R"),
    (88, 1, "S"), (89, 1, "O A A A O"), (90, 1, "QH A A CH2 A"), (90, 1, "QH A A CH2 >"),
    (90, 1, "QH A A CH2 >1"), (91, 1, "QH A A A CH2 A"), (91, 1, "QH A A A CH2 >"),
    (91, 1, "QH A A A CH2 >1"), (91, 1, "QH A A A CH2 >2"), (92, 1, "O C N < C"), (93, 1, "CH3 Q"),
    (94, 1, "N Q"), (95, 1, "N A A O"), (96, 1, "R @A @A @A @A >"), (97, 1, "N A A A O"),
    (98, 1, "Q @A @A @A @A @A >"), (99, 1, "C =C"), (100, 1, "N CH2 A"),
    (101, 1, "L @A @A @A @A @A @A @A >"), (101, 1, "L @A @A @A @A @A @A @A @A >"),
    (101, 1, "L @A @A @A @A @A @A @A @A @A >"), (101, 1, "L @A @A @A @A @A @A @A @A @A @A >"),
    (101, 1, "L @A @A @A @A @A @A @A @A @A @A @A >"),
    (101, 1, "L @A @A @A @A @A @A @A @A @A @A @A @A >"),
    (101, 1, "L @A @A @A @A @A @A @A @A @A @A @A @A @A >"), (102, 1, "O Q"), (104, 1, "QH A CH2 A"),
    (105, 1, "L @A < @A < @A"), (106, 1, "Q A Q < Q"), (107, 1, "X A A < A"),
    (108, 1, "CH3 A A A CH2 A"), (109, 1, "O CH2 A"), (110, 1, "N C O"), (111, 1, "N A CH2 A"),
    (112, 1, "A A < A < A < A"), (113, 1, "O ~A :A"), (114, 1, "CH3 CH2 A"),
    (115, 1, "CH3 A CH2 A"), (116, 1, "CH3 A A CH2 A"), (116, 1, "CH3 A A CH2 >1"),
    (117, 1, "N A O"), (118, 1, "CH2 A < CH2 A"), 
    (118, 2, "R3 CH2 CH2 > first"), (119, 1, "N =A"), (120, 2, "RQ"), (121, 1, "RN"),
    (122, 1, "N A < A < A"), (123, 1, "O C O"), (124, 1, "Q Q"), (126, 1, "O !A < !A"),
    (127, 2, "O !R @A"), (128, 1, "CH2 A < A A A CH2 A"), (128, 1, "CH2 A < A A A CH2 >1"),
    (128, 1, "CH2 A < A A A CH2 >2"), (128, 1, "CH2 A < A A A CH2 >3"),
    (129, 1, "CH2 A < A A CH2 A"), (129, 1, "CH2 A < A A CH2 >1"), (129, 1, "CH2 A < A A CH2 >2"),
    (130, 2, "Q Q"), (131, 2, "QH"), (132, 1, "O A CH2 A"), (133, 1, "N !R"), (134, 1, "X"),
    (135, 1, "N ~A :A"), (136, 2, "O =A"), (137, 1, "RQ"), (138, 2, "Q CH2 A"), (139, 1, "OH"),
    (140, 4, "O"), (141, 3, "CH3"), (142, 2, "N"), (143, 1, "O !R"),
    (144, 1, "aromatic ~A < :A ~A"), (145, 2, "R @A @A @A @A @A >"), (146, 3, "O"),
    (147, 1, "CH2 A < CH2 A"), (147, 1, "CH2 CH2 A >"), (148, 1, "Q A < A < A"), (149, 2, "CH3/4"),
    (150, 1, "R !A < @A !A"), (151, 1, "NH"), (152, 1, "O C C < C"), (153, 1, "Q CH2 A"),
    (154, 1, "O =C"), (155, 1, "CH2 !A < !A"), (156, 1, "N A A < A"), (157, 1, "O -C"),
    (158, 1, "N -C"), (159, 2, "O"), (160, 1, "CH3/4"), (161, 1, "N"), (162, 1, "aromatic"),
    (163, 1, "R @A @A @A @A @A >"), (164, 1, "O"), (165, 1, "R"),
];
