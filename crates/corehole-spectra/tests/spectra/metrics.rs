use std::f64::consts::PI;

use corehole_spectra::metrics::{mse, pearson, poisson_noise, sam, sde};
use rand::{SeedableRng, rngs::ChaCha8Rng};

use crate::assert_close;

#[test]
fn metrics_equal_their_closed_forms() {
    assert_eq!(mse(&[1.0, 2.0], &[2.0, -1.0]), Ok(5.0));
    assert_close(sam(&[2.0, 0.0], &[5.0, 5.0]).unwrap(), PI / 4.0, 1e-12);
    assert_close(sam(&[1.0, 2.0], &[-1.0, -2.0]).unwrap(), PI, 1e-12);
    assert_eq!(sam(&[0.1_f32, 0.7, 0.3], &[0.1, 0.7, 0.3]), Ok(0.0));
    assert_close(pearson(&[1.0, 2.0, 3.0], &[11.0, 13.0, 12.0]).unwrap(), 0.5, 1e-12);
    assert_eq!(sde(&[0.0, 1.0, 1.0, 2.0]), Ok(1.5));
    assert_eq!(sde(&[0.0; 8]), Ok(3.0));
}

#[test]
fn undefined_metrics_are_errors() {
    assert!(mse(&[1.0], &[1.0, 2.0]).is_err());
    assert!(mse::<f64>(&[], &[]).is_err());
    assert!(mse(&[f64::NAN], &[1.0]).is_err());
    assert!(sam(&[0.0, 0.0], &[1.0, 2.0]).is_err());
    assert!(pearson(&[0.1, 0.1, 0.1], &[1.0, 2.0, 4.0]).is_err());
    assert!(sde(&[]).is_err() && sde(&[1.0, -1.0]).is_err() && sde(&[f64::NAN]).is_err());
}

#[test]
fn the_error_of_poisson_noise_is_the_mean_over_lambda() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let spectrum = vec![0.02; 20_000];
    for lambda in [1e2, 1e4, 1e6] {
        let noisy = poisson_noise(&spectrum, lambda, &mut rng).unwrap();
        assert_close(mse(&noisy, &spectrum).unwrap() * lambda / 0.02, 1.0, 0.05);
    }
    assert_eq!(poisson_noise(&[0.0, -1.0], 10.0, &mut rng), Ok(vec![0.0, 0.0]));
    assert!(poisson_noise(&[1.0], 0.0, &mut rng).is_err());
}
