//! Builds the OpenRPC document from the wire types.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::Request;

pub(crate) struct Document {
    generator: SchemaGenerator,
    methods: Vec<Value>,
}

impl Document {
    pub(crate) fn new() -> Self {
        let settings = SchemaSettings::draft07().with(|settings| {
            settings.definitions_path = "/components/schemas".into();
        });
        Self {
            generator: settings.into_generator(),
            methods: Vec::new(),
        }
    }

    pub(crate) fn add<R: Request>(&mut self) {
        let mut schema = self.generator.subschema_for::<R>().to_value();
        while let Some((_, name)) = schema["$ref"].as_str().and_then(|to| to.rsplit_once('/')) {
            schema = self.generator.definitions()[name].clone();
        }
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let mut params: Vec<Value> = (schema["properties"].as_object().into_iter().flatten())
            .map(|(name, schema)| {
                json!({"name": name, "required": required.contains(&json!(name)), "schema": schema})
            })
            .collect();
        // OpenRPC wants the required ones first.
        params.sort_by_key(|param| param["required"] != true);
        self.methods.push(json!({
            "name": R::METHOD,
            "summary": R::SUMMARY,
            "paramStructure": "by-name",
            "params": params,
            "result": {"name": "result", "schema": self.generator.subschema_for::<R::Response>()},
        }));
    }

    pub(crate) fn finish(mut self) -> Value {
        json!({
            "openrpc": "1.3.2",
            "info": {"title": "SEMAPRAX assurance daemon", "version": env!("CARGO_PKG_VERSION")},
            "methods": self.methods,
            "components": {"schemas": self.generator.take_definitions(true)},
        })
    }
}
