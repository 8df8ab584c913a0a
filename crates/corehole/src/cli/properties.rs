//! `corehole properties`.

use std::io::Write;
use std::path::{Path, PathBuf};

use corehole_mol::{Record, RecordError};
use corehole_nn::{Properties, PropertyModel};
use serde_json::{Map, Value, json};

use super::input::Molecules;
use super::options::DeviceName;
use super::output::{Output, choose_format, protect};
use super::report::Report;
use crate::export::{self, spreadsheet_text};
use crate::stream::{GRAPH_CHUNK_ATOMS, stream_in_chunks};

/// Predict QM9's 12 properties with Attentive FP, and give its descriptors
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    molecules: Molecules,
    /// An Attentive FP model file [default: the embedded one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Add the descriptor's columns to CSV; JSON always has it
    #[arg(long)]
    descriptors: bool,
    /// [default: from the extension of -o, else csv]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file rather than standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[arg(from_global)]
    device: DeviceName,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Csv,
    Json,
}

/// A record's text, and why its properties were withheld if they were.
type Answer = (Vec<u8>, Option<RecordError>);

impl Args {
    pub fn run(self, report: &Report) -> anyhow::Result<()> {
        let from_path = |path: &Path| match export::Format::from_path(path)? {
            export::Format::Csv => Some(Format::Csv),
            export::Format::Json => Some(Format::Json),
            _ => None,
        };
        let format = choose_format(self.format, self.output.as_deref(), from_path, Format::Csv)?;
        protect(self.molecules.files.iter().chain(&self.model), &self.output)?;
        let model = self.device.property_model(self.model.as_deref())?;
        let records = self.molecules.records(report)?;
        let mut output = Output::create(self.output.as_deref())?;
        let mut answered = 0;
        stream_in_chunks(
            model.device(),
            GRAPH_CHUNK_ATOMS,
            records,
            |records| self.answer(&model, format, records),
            |outcome| {
                let (text, refusal) = outcome.unwrap_or_else(|error| (Vec::new(), Some(error)));
                refusal.into_iter().for_each(|error| self.molecules.refuse(error, report));
                if !text.is_empty() {
                    if answered == 0 && format == Format::Csv {
                        output.write_all(&self.header(&model))?;
                    }
                    answered += 1;
                }
                output.write_all(&text)
            },
        )?;
        if answered > 0 { output.commit() } else { Ok(()) }
    }

    fn header(&self, model: &PropertyModel) -> Vec<u8> {
        let targets =
            model.targets().iter().map(|target| spreadsheet_text(&target.name).into_owned());
        let descriptor = (0..model.descriptor_length()).filter(|_| self.descriptors);
        let names =
            ["record_index", "name", "formula"].map(String::from).into_iter().chain(targets);
        export::csv_row(names.chain(descriptor.map(|index| format!("descriptor_{index}"))))
    }

    fn answer(
        &self,
        model: &PropertyModel,
        format: Format,
        records: &[Record],
    ) -> Vec<Result<Answer, RecordError>> {
        let graphs: Vec<_> = records
            .iter()
            .map(|record| record.graph().map_err(|cause| record.error(cause)))
            .collect();
        let mut predictions =
            model.try_predict(&graphs.iter().flatten().collect::<Vec<_>>()).map(Vec::into_iter);
        let answers = graphs.into_iter().zip(records).map(|(graph, record)| {
            let formula = graph?.formula();
            let predictions = predictions.as_mut().map_err(|cause| record.error(cause))?;
            let properties = predictions.next().expect("one for each graph");
            let text = match format {
                Format::Csv => self.csv_line(record, formula, &properties),
                Format::Json => json_line(model, record, formula, &properties),
            };
            Ok((
                text,
                properties
                    .objection
                    .map(|cause| record.error(format!("properties withheld: {cause}"))),
            ))
        });
        answers.collect()
    }

    fn csv_line(&self, record: &Record, formula: String, properties: &Properties) -> Vec<u8> {
        let known = properties.values().is_some();
        let values = properties
            .extrapolated
            .iter()
            .map(|&value| if known { (value as f32).to_string() } else { String::new() });
        let descriptor =
            properties.descriptor.iter().filter(|_| self.descriptors).map(f32::to_string);
        let start =
            [record.index.to_string(), spreadsheet_text(&record.name).into_owned(), formula];
        export::csv_row(start.into_iter().chain(values).chain(descriptor))
    }
}

fn json_line(
    model: &PropertyModel,
    record: &Record,
    formula: String,
    properties: &Properties,
) -> Vec<u8> {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        record_index: usize,
        name: &'a str,
        formula: String,
        properties: Option<Map<String, Value>>,
        withheld: &'a Option<String>,
        descriptor: &'a [f32],
    }
    let named = |values: &[f64]| {
        model
            .targets()
            .iter()
            .zip(values)
            .map(|(target, value)| (target.name.clone(), json!(value)))
            .collect()
    };
    let line = Line {
        record_index: record.index,
        name: &record.name,
        formula,
        properties: properties.values().map(named),
        withheld: &properties.objection,
        descriptor: &properties.descriptor,
    };
    let mut text = serde_json::to_vec(&line).expect("plain data");
    text.push(b'\n');
    text
}
