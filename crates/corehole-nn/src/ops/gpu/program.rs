//! A formula written out as a list of steps, to which its derivative can be appended.

use std::cell::RefCell;
use std::ops::{Add, Mul, Sub};

use crate::ops::Real;

/// A block of columns in one of a kernel's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub buffer: usize,
    /// From one row to the next; 0 where one row serves for all.
    pub stride: usize,
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Function {
    Add,
    Subtract,
    Multiply,
    Maximum,
    /// 1 if the first is greater, else 0.
    Exceeds,
    Exponential,
    Sigmoid,
    Reciprocal,
    Root,
    /// The slope of the square root, from its value.
    RootSlope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Load(Place),
    /// By its index. The values are given at each launch, so that a new one needs no new kernel.
    Constant(usize),
    /// Of two earlier steps; a function of one number has it twice.
    Call(Function, usize, usize),
}

#[derive(Default)]
pub(super) struct Recording {
    pub steps: RefCell<Vec<Step>>,
    pub constants: RefCell<Vec<f32>>,
}

/// The result of a step.
#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    recording: &'a Recording,
    pub step: usize,
}

impl Recording {
    pub fn push(&self, step: Step) -> Symbol<'_> {
        self.steps.borrow_mut().push(step);
        Symbol { recording: self, step: self.steps.borrow().len() - 1 }
    }

    pub fn constant(&self, value: f32) -> Symbol<'_> {
        self.constants.borrow_mut().push(value);
        self.push(Step::Constant(self.constants.borrow().len() - 1))
    }

    /// Appends the reverse pass from these results and their gradients. It returns the gradient of
    /// each step that plays a part.
    pub fn reverse<'a>(&'a self, seeds: &[(Symbol<'a>, Symbol<'a>)]) -> Vec<Option<Symbol<'a>>> {
        let steps = self.steps.borrow().clone();
        let mut adjoints = vec![None; steps.len()];
        let add = |sum: &mut Option<_>, term| *sum = Some(sum.map_or(term, |sum| term + sum));
        seeds.iter().for_each(|&(result, gradient)| add(&mut adjoints[result.step], gradient));
        for (index, &step) in steps.iter().enumerate().rev() {
            let (Step::Call(function, a, b), Some(g)) = (step, adjoints[index]) else { continue };
            let [a, b, y] = [a, b, index].map(|step| Symbol { recording: self, step });
            let terms: [Option<Symbol>; 2] = match function {
                Function::Add => [Some(g), Some(g)],
                Function::Subtract => [Some(g), Some(g * -1.0)],
                Function::Multiply => [Some(g * b), Some(g * a)],
                // The second is always a constant.
                Function::Maximum => [Some(g * a.call(Function::Exceeds, b)), None],
                Function::Exponential => [Some(g * y), None],
                Function::Sigmoid => [Some(g * (y - y * y)), None],
                Function::Reciprocal => [Some(g * (y * y) * -1.0), None],
                Function::Root => [Some(g * y.call(Function::RootSlope, y)), None],
                Function::Exceeds | Function::RootSlope => unreachable!("only slopes use these"),
            };
            for (parent, term) in [a, b].into_iter().zip(terms) {
                term.into_iter().for_each(|term| add(&mut adjoints[parent.step], term));
            }
        }
        adjoints
    }
}

impl Symbol<'_> {
    fn call(self, function: Function, other: Self) -> Self {
        self.recording.push(Step::Call(function, self.step, other.step))
    }
}

macro_rules! symbol_operator {
    ($name:ident::$method:ident, $function:ident) => {
        impl $name for Symbol<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.call(Function::$function, other)
            }
        }

        impl $name<f32> for Symbol<'_> {
            type Output = Self;

            fn $method(self, number: f32) -> Self {
                self.call(Function::$function, self.recording.constant(number))
            }
        }
    };
}
symbol_operator!(Add::add, Add);
symbol_operator!(Sub::sub, Subtract);
symbol_operator!(Mul::mul, Multiply);

impl Real for Symbol<'_> {
    fn exponential(self) -> Self {
        self.call(Function::Exponential, self)
    }

    fn sigmoid(self) -> Self {
        self.call(Function::Sigmoid, self)
    }

    fn reciprocal(self) -> Self {
        self.call(Function::Reciprocal, self)
    }

    fn root(self) -> Self {
        self.call(Function::Root, self)
    }

    fn at_least(self, bound: f32) -> Self {
        self.call(Function::Maximum, self.recording.constant(bound))
    }
}
