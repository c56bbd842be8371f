//! A small project in which every goal is proved.

use crate::Sandbox;

pub const MANIFEST: &str = r#"schema = "semaprax.manifest.v1"

[package]
name = "shop"
version = "0.1.0"

[modules]
entry = "shop.app"
sources = ["src/app.spx", "src/price.spx"]

[exports]
web = ["shop.quote"]
"#;

pub const APP: &str = r#"module shop.app;
use function @id("shop.total") from shop.price as total;

@id("shop.quote")
fn quote(count: i64) -> i64
    requires count >= 0 && count <= 100
    ensures result <= 2500
{
    total(count)
}

@id("shop.main")
fn main() -> i64
{
    quote(2)
}
"#;

pub const PRICE: &str = r#"module shop.price;

@id("shop.total")
fn total(count: i64) -> i64
    requires count >= 0 && count <= 1000
    ensures result >= 0
{
    count * 25
}
"#;

/// Writes the project into `folder`.
pub fn write(sandbox: &Sandbox, folder: &str) {
    for (name, text) in [
        ("semaprax.toml", MANIFEST),
        ("src/app.spx", APP),
        ("src/price.spx", PRICE),
    ] {
        sandbox.write(&format!("{folder}/{name}"), text);
    }
}
