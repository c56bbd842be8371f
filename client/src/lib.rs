//! A client of the SEMAPRAX assurance daemon.
//!
//! ```no_run
//! use semaprax_client::protocol::{CheckParams, Source};
//! use semaprax_client::{Client, Error};
//!
//! # async fn example() -> Result<(), Error> {
//! let client = Client::start_private().await?;
//! let report = client.send(CheckParams::new(Source::new("/src/app.spx"))).await?;
//! println!("{} of {} goals proved", report.summary.proved, report.summary.goals);
//! # Ok(())
//! # }
//! ```

mod client;
mod error;
mod private;
mod transport;

pub use client::Client;
pub use error::Error;
pub use semaprax_protocol as protocol;
