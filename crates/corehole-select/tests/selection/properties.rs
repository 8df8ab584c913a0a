use corehole_select::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::order;

fn uniform(n_rows: usize, width: usize, scale: f32, seed: u64) -> Vectors {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let values = (0..n_rows * width).map(|_| scale * rng.random_range(-1.0..1.0_f32));
    Vectors::new(values.collect(), width).unwrap()
}

fn subset(pool: &Vectors, rows: &[usize]) -> Vectors {
    Vectors::new(rows.iter().flat_map(|&row| pool.row(row)).copied().collect(), pool.width())
        .unwrap()
}

fn logdet_picks(pool: &Vectors, held: &[usize], k: usize) -> Vec<Pick> {
    greedy(&mut LogDet::new(pool).unwrap(), held, k).unwrap()
}

/// ln det(I + X Xᵀ) by Gaussian elimination.
fn logdet_of(pool: &Vectors, rows: &[usize]) -> f64 {
    let entry = |a: usize, b: usize| {
        let products =
            pool.row(a).iter().zip(pool.row(b)).map(|(&a, &b)| f64::from(a) * f64::from(b));
        f64::from(a == b) + products.sum::<f64>()
    };
    let mut rest: Vec<Vec<f64>> =
        rows.iter().map(|&a| rows.iter().map(|&b| entry(a, b)).collect()).collect();
    let mut value = 0.0;
    while let Some(pivot_row) = rest.pop() {
        let last = rest.len();
        value += pivot_row[last].ln();
        for row in &mut rest {
            let factor = row[last] / pivot_row[last];
            row.iter_mut().zip(&pivot_row).for_each(|(entry, above)| *entry -= factor * above);
        }
    }
    value
}

/// Replays the picks, and checks each against the best gain among all the free items.
fn assert_each_is_best(function: &mut dyn Submodular, picks: &[Pick], tolerance: f64) {
    let mut free: Vec<usize> = (0..function.n_items()).collect();
    for pick in picks {
        let best = free.iter().map(|&item| function.gain(item)).fold(0.0, f64::max);
        assert!(
            free.contains(&pick.index) && pick.gain >= best * (1.0 - tolerance),
            "{pick:?} < {best}"
        );
        free.retain(|&item| item != pick.index);
        function.add(pick.index);
    }
}

/// A user's own function: how many of 64 things the chosen sets cover.
struct Coverage<'a> {
    sets: &'a [u64],
    covered: u64,
}

impl Submodular for Coverage<'_> {
    fn n_items(&self) -> usize {
        self.sets.len()
    }

    fn gain(&self, item: usize) -> f64 {
        (self.sets[item] & !self.covered).count_ones().into()
    }

    fn add(&mut self, item: usize) {
        self.covered |= self.sets[item];
    }
}

#[test]
fn lazy_equals_plain_on_pools_larger_than_a_block_at_any_scale() {
    for scale in [1e-3, 1.0, 1e4] {
        let pool = uniform(5_000, 37, scale, 1);
        assert_each_is_best(&mut LogDet::new(&pool).unwrap(), &logdet_picks(&pool, &[], 90), 1e-3);
    }
}

#[test]
fn lazy_equals_plain_where_sixteen_bits_lose_most_columns() {
    let pool = uniform(3_000, 21, 1.0, 5);
    let lopsided = |row: &[f32]| {
        (0..21)
            .map(|column| (row[column] + 1.0) * 1e5 / 2_f32.powi(column as i32))
            .collect::<Vec<_>>()
    };
    let pool = Vectors::new(pool.rows().flat_map(lopsided).collect(), 21).unwrap();
    assert_each_is_best(&mut LogDet::new(&pool).unwrap(), &logdet_picks(&pool, &[], 60), 1e-3);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let pool = uniform(6_000, 24, 1.0, 2);
    let [one, three] = [1, 3].map(|threads| {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        threads.install(|| {
            (logdet_picks(&pool, &[], 60), maxmin(&pool, &[5], 30), maxsum(&pool, &[5], 30))
        })
    });
    assert_eq!(one, three);
}

#[test]
fn the_sampled_first_pick_finds_the_outermost_row() {
    let pool = uniform(4_500, 3, 1.0, 3);
    let totals: Vec<f64> =
        (0..4_500).map(|a| (0..4_500).map(pool.distances_from(a)).sum()).collect();
    let first = maxsum(&pool, &[], 1).unwrap()[0].index;
    assert!(totals.iter().all(|&total| total <= totals[first]));
}

#[test]
fn lazy_maxmin_on_counts_equals_the_plain_rule() {
    let (mut rng, mut pool) = (ChaCha8Rng::seed_from_u64(6), Counts::default());
    for _ in 0..200 {
        pool.push(&[(); 12].map(|()| (512 * rng.random_range(0..40), rng.random_range(1..4))));
    }
    let mut chosen = vec![7];
    for pick in maxmin(&pool, &[7], 60).unwrap() {
        let nearest =
            |item| chosen.iter().map(|&other| pool.distance(item, other)).fold(1.0, f64::min);
        let best = (0..200).rev().max_by(|&a, &b| nearest(a).total_cmp(&nearest(b))).unwrap();
        assert_eq!(pick, Pick { index: best, gain: nearest(best) });
        chosen.push(best);
    }
}

#[test]
fn impossible_requests_are_errors() {
    let pool = uniform(3, 2, 1.0, 4);
    assert_eq!(maxmin(&pool, &[1], 3), Err(Error::TooFewCandidates { k: 3, n_candidates: 2 }));
    assert_eq!(random(3, &[3], 1, 0), Err(Error::NoSuchItem { index: 3, n_items: 3 }));
    assert_eq!(Vectors::new(vec![0.0, 1.0, f32::NAN, 0.0], 2), Err(Error::BadValue(1)));
    assert_eq!(
        Volume::new(5).unwrap().gains(&pool),
        Err(Error::WrongWidth { found: 2, expected: 5 })
    );
    assert_eq!(logdet_picks(&Vectors::new(Vec::new(), 2).unwrap(), &[], 0), []);
}

#[test]
fn principal_coordinates_recover_a_tilted_plane() {
    let flat = [[-3.0_f32, 0.0], [3.0, 0.0], [0.0, -1.0], [0.0, 1.0]];
    let values = flat.iter().flat_map(|[a, b]| [7.0 + 0.6 * a, *b, 0.8 * a]).collect();
    let found = Vectors::new(values, 3).unwrap().principal_coordinates();
    for (found, expected) in found.as_flattened().iter().zip(flat.as_flattened()) {
        assert!((found.abs() - expected.abs()).abs() < 1e-4);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn gains_never_rise_and_add_up_to_the_determinant(width in 1..40_usize, k in 1..50_usize, seed: u64) {
        let pool = uniform(60, width, 1.0, seed);
        let picks = logdet_picks(&pool, &[], k);
        prop_assert!(picks.windows(2).all(|pair| pair[1].gain <= pair[0].gain * (1.0 + 1e-5)));
        let total: f64 = picks.iter().map(|pick| pick.gain).sum();
        prop_assert!((total - logdet_of(&pool, &order(&picks))).abs() < 1e-9);
    }

    #[test]
    fn greedy_is_within_its_bound_of_the_optimum(width in 1..6_usize, k in 1..6_u32, seed: u64) {
        let pool = uniform(9, width, 2.0, seed);
        let rows_of = |mask: u32| (0..9).filter(|row| mask >> row & 1 == 1).collect::<Vec<usize>>();
        let subsets = (0..1 << 9).filter(|mask: &u32| mask.count_ones() == k);
        let optimum = subsets.map(|mask| logdet_of(&pool, &rows_of(mask))).fold(0.0, f64::max);
        let reached = logdet_of(&pool, &order(&logdet_picks(&pool, &[], k as usize)));
        prop_assert!(reached >= (1.0 - (-1.0_f64).exp()) * optimum);
    }

    #[test]
    fn a_users_function_gets_the_plain_order_ties_included(
        sets in prop::collection::vec(any::<[u64; 3]>().prop_map(|[a, b, c]| a & b & c), 1..60),
    ) {
        let picks = greedy(&mut Coverage { sets: &sets, covered: 0 }, &[], sets.len()).unwrap();
        let mut plain = Coverage { sets: &sets, covered: 0 };
        let mut free: Vec<usize> = (0..sets.len()).collect();
        for pick in picks {
            let best = free.iter().rev().max_by_key(|&&item| plain.gain(item) as u32);
            prop_assert_eq!(best, Some(&pick.index));
            free.retain(|&item| item != pick.index);
            plain.add(pick.index);
        }
    }

    #[test]
    fn holding_the_first_picks_gives_the_rest(n_held in 1..10_usize, seed: u64) {
        let pool = uniform(50, 6, 1.0, seed);
        type Selector<'a> = &'a dyn Fn(&[usize], usize) -> Vec<Pick>;
        let selectors: [Selector<'_>; 4] = [
            &|held, k| logdet_picks(&pool, held, k),
            &|held, k| maxmin(&pool, held, k).unwrap(),
            &|held, k| maxsum(&pool, held, k).unwrap(),
            &|held, k| wasserstein_greedy(&pool, held, k).unwrap(),
        ];
        for select in selectors {
            let all = order(&select(&[], 20));
            prop_assert_eq!(order(&select(&all[..n_held], 20 - n_held)), &all[n_held..]);
        }
    }

    #[test]
    fn a_volume_gives_each_rows_rise_of_the_determinant(width in 1..40_usize, seed: u64) {
        let pool = uniform(25, width, 1.0, seed);
        let set: Vec<usize> = (0..12).collect();
        let mut volume = Volume::new(width).unwrap();
        volume.extend(&subset(&pool, &set)).unwrap();
        prop_assert!((volume.logdet() - logdet_of(&pool, &set)).abs() < 1e-9);
        for (row, gain) in volume.gains(&pool).unwrap().into_iter().enumerate().skip(set.len()) {
            let rise = logdet_of(&pool, &[&set[..], &[row]].concat()) - volume.logdet();
            prop_assert!((f64::from(gain) - rise).abs() < 1e-5);
        }
    }

    #[test]
    fn counts_follow_the_definition_when_ids_share_a_slot(
        pair in prop::array::uniform2(prop::collection::vec((0..4_u32, 0..3_u32, 0..4_u32), 0..12)),
    ) {
        let (mut pool, mut dense) = (Counts::default(), [[0; 12]; 2]);
        for (features, dense) in pair.iter().zip(&mut dense) {
            pool.push(&features.iter().map(|&(high, low, count)| (high << 20 | low, count)).collect::<Vec<_>>());
            features.iter().for_each(|&(high, low, count)| dense[(3 * high + low) as usize] += count);
        }
        let sum = |of: fn(u32, u32) -> u32| (0..12).map(|id| f64::from(of(dense[0][id], dense[1][id]))).sum::<f64>();
        let expected = if sum(u32::max) == 0.0 { 0.0 } else { 1.0 - sum(u32::min) / sum(u32::max) };
        prop_assert_eq!([pool.distance(0, 1), pool.distances_from(0)(1)], [expected; 2]);
    }

    #[test]
    fn random_picks_are_distinct_and_not_held(seed: u64) {
        let mut picks = random(10, &[2, 7], 8, seed).unwrap();
        picks.sort_unstable();
        prop_assert_eq!(picks, [0, 1, 3, 4, 5, 6, 8, 9]);
    }
}
