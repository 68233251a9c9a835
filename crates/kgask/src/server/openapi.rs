//! The OpenAPI document, made from the types that the routes take and give.
//!
//! The schemas are those of schemars, which the MCP tools need too. aide, which would assemble them, reads schemars 1 only
//! in a pre-release, and utoipa would need a second derive on every type.

use axum::http::Method;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::failure::Refusal;

pub struct Document {
    schemas: SchemaGenerator,
    paths: Value,
}

impl Default for Document {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
        Self { schemas: settings.into_generator(), paths: json!({}) }
    }
}

impl Document {
    fn content<T: JsonSchema>(&mut self) -> Value {
        json!({ "application/json": { "schema": self.schemas.subschema_for::<T>() } })
    }

    pub fn add<I: JsonSchema, O: JsonSchema>(&mut self, method: &Method, path: &str, summary: &str) {
        let refused = "400: the request is wrong. 401, 403: it may not be made. 413, 422: it is past a limit. 503: the server is busy.";
        let mut operation = json!({
            "operationId": path.rsplit('/').next(),
            "summary": summary,
            "responses": {
                "200": { "description": "The result.", "content": self.content::<O>() },
                "default": { "description": refused, "content": self.content::<Refusal>() },
            },
        });
        if method == Method::POST {
            operation["requestBody"] = json!({ "required": true, "content": self.content::<I>() });
        } else {
            let input = I::json_schema(&mut self.schemas).to_value();
            let is_required =
                |name: &String| input["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let parameter = |(name, schema)| json!({ "name": name, "in": "query", "required": is_required(name), "schema": schema });
            operation["parameters"] = input["properties"].as_object().into_iter().flatten().map(parameter).collect();
        }
        self.paths[path][method.as_str().to_lowercase()] = operation;
    }

    pub fn finish(mut self) -> Value {
        json!({
            "openapi": "3.1.0",
            "info": { "title": "kgask", "version": env!("CARGO_PKG_VERSION") },
            "security": [{}, { "token": [] }],
            "paths": self.paths,
            "components": {
                "schemas": self.schemas.take_definitions(true),
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            },
        })
    }
}
