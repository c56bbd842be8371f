//! One check report, and a renderer for each format.

pub mod diagnostic;
mod github;
mod html;
pub mod human;
mod junit;
mod sarif;
pub mod sources;
pub mod wording;

use semaprax_protocol::CheckReport;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, with a test case for each goal
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// One self-contained page
    Html,
}

pub fn render(
    report: &CheckReport,
    format: Format,
    options: human::Options,
) -> anyhow::Result<String> {
    let gaps = wording::gaps(report, options.refused);
    match format {
        Format::Human => Ok(human::render(report, options)?),
        Format::Json => crate::output::json(report),
        Format::Sarif => crate::output::json(&sarif::log(report, &gaps)),
        Format::Junit => junit::render(report, &gaps),
        Format::Github => Ok(github::render(report, &gaps)),
        Format::Html => html::render(report, &gaps),
    }
}
