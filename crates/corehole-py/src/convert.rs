//! Arguments and results that several functions share.

use std::fmt::Display;
use std::str::FromStr;

use corehole::spectra::Window;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Serialize;
use serde_json::Value;

use crate::error::{Error, Result};

/// A result that reaches Python as dicts and lists, with each list of floats as an array.
pub struct Data(Value);

impl Data {
    pub fn of(result: impl Serialize) -> Self {
        Self(serde_json::to_value(result).expect("results are plain data"))
    }
}

impl<'py> IntoPyObject<'py> for Data {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self.0 {
            Value::Null => Ok(py.None().into_bound(py)),
            Value::Bool(value) => value.into_bound_py_any(py),
            Value::Number(number) if number.is_f64() => number.as_f64().into_bound_py_any(py),
            Value::Number(number) => number.as_i128().into_bound_py_any(py),
            Value::String(text) => text.into_bound_py_any(py),
            Value::Array(items) if items.iter().any(Value::is_f64) => {
                let floats = items.iter().map(|item| item.as_f64().unwrap_or(f64::NAN));
                Ok(PyArray1::from_iter(py, floats).into_any())
            }
            Value::Array(items) => {
                items.into_iter().map(Data).collect::<Vec<_>>().into_bound_py_any(py)
            }
            Value::Object(entries) => {
                let dict = PyDict::new(py);
                entries.into_iter().try_for_each(|(key, value)| dict.set_item(key, Data(value)))?;
                Ok(dict.into_any())
            }
        }
    }
}

/// Hands the values to NumPy without copying them.
pub fn array<'py, T: numpy::Element>(
    py: Python<'py>,
    values: Vec<T>,
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    Ok(PyArray1::from_vec(py, values).reshape(shape)?.into_any())
}

pub fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T> {
    text.parse().map_err(Error::settings)
}

pub fn parse_all<T: FromStr<Err: Display>>(texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| parse(text)).collect()
}

/// The value that goes with a name, in any letter case.
pub fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(name));
    found.map(|choice| choice.1).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        Error::settings(format!("{name:?} is no {what}; choose from {}", names.join(", ")))
    })
}

pub fn window([first_ev, second_ev]: [f64; 2]) -> Result<Window> {
    Ok(Window::new(first_ev, second_ev)?)
}
