//! A ball-and-stick drawing of a molecule.

pub(crate) mod view;

use std::collections::HashSet;

use corehole_mol::{Element, Structure};
use nalgebra::{Matrix3, Vector3};

use crate::Colour;
use crate::canvas::{Anchor, Pen, Point, Rect, Shape, Text, font};
use crate::chart::{TITLE_HEIGHT, TITLE_SIZE, extent};

const MAX_PIXELS_PER_ANGSTROM: f64 = 52.0;
/// Below this scale a label no longer fits inside its atom, and stands beside it.
const INSIDE_LABEL_PIXELS_PER_ANGSTROM: f64 = 21.0;
const MAX_OUTSIDE_LABELS: usize = 24;
/// Past this many atoms a bond is about a pixel long, and each atom is drawn as a dot.
pub(crate) const MAX_ATOMS_WITH_BONDS: usize = 3_000;
const TRIAD_HEIGHT: f64 = 56.0;
const BOND: Colour = Colour::hex(0x8a949f);

/// A panel that shows a molecule in its best plane, with the x, y and z of its coordinates.
#[derive(Clone, Debug)]
pub struct Drawing {
    title: String,
    structure: Structure,
    labelled: Vec<(usize, Colour)>,
}

impl Drawing {
    /// A drawing in which no atom is coloured yet.
    pub fn new(structure: &Structure) -> Self {
        Self { title: String::new(), structure: structure.clone(), labelled: Vec::new() }
    }

    /// Sets the heading.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Colours these atoms and labels them like `C3`. In a crowded drawing only the first ones get
    /// their labels. An index that the structure lacks is ignored.
    pub fn label(mut self, atom_indices: impl IntoIterator<Item = usize>, colour: Colour) -> Self {
        let count = self.structure.elements.len().min(self.structure.positions_angstrom.len());
        let present = atom_indices.into_iter().filter(|&atom| atom < count);
        self.labelled.extend(present.map(|atom| (atom, colour)));
        self
    }

    pub(crate) fn draw(&self, panel: Rect, shapes: &mut Vec<Shape>) {
        let mut stage = Rect { bottom: panel.bottom - TRIAD_HEIGHT / 2.0, ..panel };
        if !self.title.is_empty() {
            let at = [panel.centre()[0], panel.top + 9.0];
            let title = Text::new(&self.title, at, TITLE_SIZE, Colour::INK, Anchor::Middle);
            shapes.push(title.within(panel.width()).into());
            stage.top += TITLE_HEIGHT;
        }
        let mut view = view::best_view(&self.structure.positions_angstrom);
        if stage.height() > 1.25 * stage.width() {
            view = Matrix3::new(0.0, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0) * view;
        }
        let Some((balls, scale)) = self.project(&view, stage) else { return };
        if balls.len() > MAX_ATOMS_WITH_BONDS {
            draw_dots(&balls, scale, shapes);
        } else {
            self.draw_balls_and_sticks(&balls, scale, shapes);
        }
        if scale < INSIDE_LABEL_PIXELS_PER_ANGSTROM {
            self.draw_outside_labels(&balls, shapes);
        }
        let lowest =
            balls.iter().map(|ball| ball.centre[1] + ball.radius).fold(stage.top, f64::max);
        let level = (lowest + TRIAD_HEIGHT).min(panel.bottom - TRIAD_HEIGHT / 2.0);
        draw_triad(&view, [panel.left + TRIAD_HEIGHT / 2.0, level], shapes);
    }

    /// The atoms as they appear on the stage, and the pixels for each ångström.
    fn project(&self, view: &Matrix3<f64>, stage: Rect) -> Option<(Vec<Ball>, f64)> {
        let positions = self.structure.positions_angstrom.iter();
        let seen: Vec<Vector3<f64>> = positions.map(|&p| view * Vector3::from(p)).collect();
        let [left, right] = extent(seen.iter().map(|position| position.x))?;
        let [bottom, top] = extent(seen.iter().map(|position| position.y))?;
        let scale = ((stage.width() - 16.0) / (right - left + 1.0))
            .min((stage.height() - 16.0) / (top - bottom + 1.0))
            .min(MAX_PIXELS_PER_ANGSTROM);
        let [x, y] = stage.centre();
        let ball = |(position, &element): (&Vector3<f64>, &Element)| Ball {
            centre: [
                x + scale * (position.x - left.midpoint(right)),
                y - scale * (position.y - bottom.midpoint(top)),
            ],
            nearness: position.z,
            radius: scale * radius_angstrom(element),
            colour: None,
            element,
        };
        let mut balls: Vec<Ball> = seen.iter().zip(&self.structure.elements).map(ball).collect();
        for &(atom, colour) in &self.labelled {
            balls[atom].colour = Some(colour);
        }
        Some((balls, scale))
    }

    fn draw_balls_and_sticks(&self, balls: &[Ball], scale: f64, shapes: &mut Vec<Shape>) {
        let mut order: Vec<usize> = (0..balls.len()).collect();
        order.sort_by(|&a, &b| balls[a].nearness.total_cmp(&balls[b].nearness));
        let mut partners = vec![Vec::new(); balls.len()];
        for [a, b] in visible_bonds(&self.structure) {
            partners[a].push(b);
            partners[b].push(a);
        }
        let mut is_drawn = vec![false; balls.len()];
        for atom in order {
            let ball = &balls[atom];
            // A stick runs from the rim of the farther ball to beneath the nearer one.
            for farther in
                partners[atom].iter().filter(|&&other| is_drawn[other]).map(|&other| &balls[other])
            {
                let offset = [0, 1].map(|axis| ball.centre[axis] - farther.centre[axis]);
                let width = (0.1 * scale).max(0.8);
                let share = ((farther.radius + 0.4 * width) / offset[0].hypot(offset[1])).min(1.0);
                let rim = [0, 1].map(|axis| farther.centre[axis] + share * offset[axis]);
                shapes.push(Shape::segment(rim, ball.centre, Pen::solid(BOND, width)));
            }
            is_drawn[atom] = true;
            let outline = (0.03 * scale).max(0.5);
            shapes.push(Shape::disc(
                ball.centre,
                ball.radius + outline,
                ball.fill().towards(Colour::INK, 0.35),
            ));
            shapes.push(Shape::disc(ball.centre, ball.radius, ball.fill()));
            if scale >= INSIDE_LABEL_PIXELS_PER_ANGSTROM && ball.element != Element::H {
                let (name, colour) = match ball.colour {
                    Some(_) => (atom_label(ball.element, atom), Colour::WHITE),
                    None => (ball.element.to_string(), Colour::INK),
                };
                let size = (1.8 * ball.radius / font::width(&name, 1.0)).min(ball.radius).min(15.0);
                shapes.push(Text::new(&name, ball.centre, size, colour, Anchor::Middle).into());
            }
        }
    }

    fn draw_outside_labels(&self, balls: &[Ball], shapes: &mut Vec<Shape>) {
        const SIZE: f64 = 10.5;
        let mut taken: Vec<Rect> = Vec::new();
        for &(atom, colour) in self.labelled.iter().take(MAX_OUTSIDE_LABELS) {
            let Ball { centre: [x, y], radius, element, .. } = balls[atom];
            let name = atom_label(element, atom);
            let place = Rect::around([x, y - radius - 9.0], font::width(&name, SIZE) + 6.0, 13.0);
            if taken.iter().any(|other| other.overlaps(&place)) {
                continue;
            }
            taken.push(place);
            shapes.push(Shape::segment([x, y], [x, place.bottom], Pen::solid(Colour::INK, 1.0)));
            shapes.push(Shape::block(place, Colour::WHITE, 0.9));
            let ink = colour.towards(Colour::INK, 0.25);
            shapes.push(Text::new(&name, place.centre(), SIZE, ink, Anchor::Middle).into());
        }
    }
}

struct Ball {
    centre: Point,
    nearness: f64,
    radius: f64,
    colour: Option<Colour>,
    element: Element,
}

impl Ball {
    fn fill(&self) -> Colour {
        self.colour.unwrap_or_else(|| plain_colour(self.element))
    }
}

/// An atom's name as people count: `C3` for the carbon at index 2.
pub fn atom_label(element: Element, atom_index: usize) -> String {
    format!("{element}{}", atom_index + 1)
}

pub(crate) fn radius_angstrom(element: Element) -> f64 {
    if element == Element::H { 0.17 } else { 0.4 }
}

/// The colour of an atom that has no curve.
pub(crate) fn plain_colour(element: Element) -> Colour {
    Colour::hex(if element == Element::H { 0xffffff } else { 0xdfe3e8 })
}

/// The bonds without those through the walls of a cell, which would cross the whole picture.
pub(crate) fn visible_bonds(structure: &Structure) -> Vec<[usize; 2]> {
    Structure { cell: None, ..structure.clone() }.bonds()
}

/// Draws only the nearest heavy atom at each spot, so that the file's size has a bound.
fn draw_dots(balls: &[Ball], scale: f64, shapes: &mut Vec<Shape>) {
    let radius = (0.7 * scale).max(1.5);
    let mut heavy: Vec<&Ball> = balls.iter().filter(|ball| ball.element != Element::H).collect();
    heavy.sort_by(|a, b| b.nearness.total_cmp(&a.nearness));
    let mut covered = HashSet::new();
    heavy.retain(|ball| covered.insert(ball.centre.map(|value| (value / (1.5 * radius)) as i32)));
    shapes.extend(heavy.iter().rev().map(|ball| Shape::disc(ball.centre, radius, ball.fill())));
}

fn draw_triad(view: &Matrix3<f64>, [x, y]: Point, shapes: &mut Vec<Shape>) {
    const LENGTH: f64 = 19.0;
    let pen = Pen::solid(Colour::GREY, 1.2);
    let middle = view.column_sum().xy().try_normalize(1e-6).unwrap_or_default();
    for (axis, name) in view.column_iter().zip(["x", "y", "z"]) {
        let (seen, length) = (axis.xy(), axis.xy().norm());
        let label_offset = if length < 0.25 {
            // An axis along the line of sight is a ring, named on the side away from the others.
            shapes.push(Shape::disc([x, y], 3.5, Colour::GREY));
            shapes.push(Shape::disc([x, y], 2.2, Colour::WHITE));
            -11.0 * middle
        } else {
            shapes.push(Shape::segment([x, y], [x + LENGTH * seen.x, y - LENGTH * seen.y], pen));
            (LENGTH + 7.0 / length) * seen
        };
        let at = [x + label_offset.x, y - label_offset.y - 1.0];
        shapes.push(Text::new(name, at, 11.5, Colour::GREY, Anchor::Middle).into());
    }
}
