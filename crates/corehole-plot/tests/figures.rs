//! Whole figures, read back from their SVG and PNG.

use corehole_mol::{Element, Structure};
use corehole_plot::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn texts(svg: &str) -> Vec<&str> {
    svg.lines().filter_map(|line| Some(line.strip_suffix("</text>")?.split_once('>')?.1)).collect()
}

/// Flat six-membered rings of carbon, 5 Å apart on a square grid.
fn rings(count: usize) -> Structure {
    let side = count.isqrt();
    let position = |atom: usize| {
        let (sin, cos) = (60.0 * atom as f64).to_radians().sin_cos();
        [
            5.0 * (atom / 6 % side) as f64 + 1.4 * cos,
            5.0 * (atom / 6 / side) as f64 + 1.4 * sin,
            0.0,
        ]
    };
    let positions_angstrom = (0..6 * count).map(position).collect();
    Structure { elements: vec![Element::C; 6 * count], positions_angstrom, ..Structure::default() }
}

/// Gives each site one line, polarised along z.
fn edge(sites: usize, peak_ev: impl Fn(usize) -> f64) -> EdgeCurves {
    let energies_ev: Vec<f64> = (0..64).map(|bin| 282.0 + 0.25 * f64::from(bin)).collect();
    let site = |atom_index| {
        let line = |energy: &f64| (-(energy - peak_ev(atom_index)).powi(2)).exp() as f32;
        let spectrum: Vec<f32> = energies_ev.iter().map(line).collect();
        let tensor =
            [0.0, 0.0, 3.0, 0.0, 0.0, 0.0].map(|f| spectrum.iter().map(|v| f * v).collect());
        SiteCurves {
            atom_index,
            spectrum,
            binding_energy_ev: Some(290.4),
            expected_error: None,
            tensor: Some(tensor),
        }
    };
    let sites: Vec<SiteCurves> = (0..sites).map(site).collect();
    let spectrum =
        (0..64).map(|bin| sites.iter().map(|s| f64::from(s.spectrum[bin])).sum()).collect();
    EdgeCurves { element: Element::C, energies_ev, spectrum, polarised: Vec::new(), sites }
}

#[test]
fn equivalent_sites_share_a_curve_in_the_colour_of_their_atoms() {
    let edges = [edge(6, |atom| if atom == 0 { 290.0 } else { 285.0 })];
    let svg = prediction_figure(&rings(1), &edges).to_svg();
    for expected in ["C₆", "C K-edge", "C1", "C2–C6", "Total", "285.0", "290.0", "C6", "z"] {
        assert!(texts(&svg).contains(&expected), "{expected} is missing");
    }
    let balls = |colour| {
        let fill = format!("fill=\"{}\"", Colour::category(colour));
        svg.lines().filter(|line| line.starts_with("<circle") && line.contains(&fill)).count()
    };
    assert_eq!([0, 1, 2].map(balls), [1, 5, 0]);
}

#[test]
fn a_huge_structure_gives_a_small_file_with_few_curves() {
    let edges = [edge(60_000, |atom| 284.0 + (atom % 97) as f64 / 10.0)];
    let svg = prediction_figure(&rings(10_000), &edges).to_svg();
    assert!(svg.len() < 2_000_000, "{} bytes", svg.len());
    assert_eq!(texts(&svg).iter().filter(|text| text.ends_with(" more")).count(), 8);
}

#[test]
fn the_report_of_a_large_structure_keeps_only_the_groups() {
    let edges = [edge(6_000, |atom| 284.0 + (atom % 3) as f64)];
    let page =
        String::from_utf8(render_prediction(&rings(1_000), &edges, Format::Html).unwrap()).unwrap();
    assert_eq!(page.matches("\"curves\":").count(), 3);
}

#[test]
fn users_text_stays_text() {
    let name = "</script><b>&\u{0}";
    let chart = Chart::new(name, name).title(name).with(Series::bars(&[1.0]).label(name));
    let figure = Figure::new(1).title(name).with(chart.marker(0.0, 1.0, name));
    let svg = figure.to_svg();
    assert_eq!(
        texts(&svg).iter().filter(|&&text| text == "&lt;/script&gt;&lt;b&gt;&amp; ").count(),
        6
    );

    let structure = Structure { name: name.to_owned(), ..rings(1) };
    let mut edges = [edge(6, |_| 285.0)];
    edges[0].polarised = vec![(name.to_owned(), edges[0].spectrum.clone())];
    for page in [figure.render(Format::Html), render_prediction(&structure, &edges, Format::Html)] {
        assert!(!String::from_utf8(page.unwrap()).unwrap().contains("<b>"));
    }
}

#[test]
fn a_bar_is_as_tall_in_the_png_as_its_value_says() {
    let chart = Chart::new(Axis::categories(["a"]), Axis::new("").range(0.0, 4.0));
    let chart = chart.with(Series::bars(&[1.0]).colour(Colour(255, 0, 0)));
    let png = Figure::new(1).panel_size(300, 200).with(chart).render(Format::Png).unwrap();
    let image = tiny_skia::Pixmap::decode_png(&png).unwrap();
    let column = (0..image.height()).filter_map(|y| image.pixel(image.width() / 2, y));
    assert_eq!(column.filter(|pixel| pixel.red() == 255 && pixel.green() == 0).count(), 100);
}

#[test]
fn the_extension_names_the_format() {
    assert_eq!(Format::from_path("a.b/plot.PNG".as_ref()).unwrap(), Format::Png);
    assert!(Format::from_path("plot.pdf".as_ref()).unwrap_err().to_string().contains("plot.pdf"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_numbers_give_a_figure_with_finite_coordinates(
        x in prop::collection::vec(prop_oneof![prop::num::f64::ANY, -2.0..2.0], 0..6),
        y in prop::collection::vec(prop_oneof![prop::num::f64::ANY, -2.0..2.0], 0..6),
        is_log: bool,
    ) {
        let series = [
            Series::area(&x, &y).dashed(),
            Series::points(&x, &y).colour_by(&y, "y").errors(&x),
            Series::band(&x, &y, &x),
            Series::bars(&y),
        ];
        let axis = if is_log { Axis::new("y").log() } else { Axis::new("y") };
        let figure = Figure::new(1).panel_size(200, 50).with(Chart::new("x", axis).with_all(series));
        let svg = figure.to_svg();
        prop_assert!(!svg.contains("NaN") && !svg.contains("inf"));
        prop_assert!(figure.render(Format::Png).is_ok());
    }
}
