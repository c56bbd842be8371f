//! One check report, and a renderer for each format.

pub mod diagnostic;
pub mod human;
pub mod sources;

use semaprax_protocol::CheckReport;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
}

pub fn render(
    report: &CheckReport,
    format: Format,
    human: human::Options,
) -> anyhow::Result<String> {
    match format {
        Format::Human => Ok(human::render(report, human)?),
        Format::Json => crate::output::json(report),
    }
}
