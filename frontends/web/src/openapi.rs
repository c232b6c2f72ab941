//! Describes a route, and makes the OpenAPI document from the table of them.

use axum::handler::Handler;
use axum::routing::{self, MethodRouter};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::app::App;
use crate::routes;

/// The socket's types, as generated from the code by `muster-events`.
const PUBLISHED: &str = include_str!("../../../docs/schema.json");
const SCHEMAS: &str = "#/components/schemas/";

/// Stand-ins that refer to the types of [`PUBLISHED`].
pub mod published {
    macro_rules! published {
        ($($name:ident)*) => {$(
            pub enum $name {}

            impl schemars::JsonSchema for $name {
                fn schema_name() -> std::borrow::Cow<'static, str> {
                    stringify!($name).into()
                }

                fn inline_schema() -> bool {
                    true
                }

                fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                    schemars::Schema::new_ref(format!("{}{}", super::SCHEMAS, stringify!($name)))
                }
            }
        )*};
    }

    published!(
        Answer Note Question Command Outside Overview Problem Receipt Record SessionId
        SessionView TaskView Timeline Timestamp Tokens Update WorkspaceView
    );
}

type Shape = fn(&mut SchemaGenerator) -> Schema;

pub struct Route {
    pub path: &'static str,
    pub handler: MethodRouter<App>,
    method: &'static str,
    summary: &'static str,
    query: Option<Shape>,
    header: Option<(&'static str, &'static str)>,
    body: Option<Shape>,
    reply: Option<Shape>,
    events: Vec<(&'static str, Shape)>,
}

impl Route {
    pub fn get<T: 'static>(
        path: &'static str,
        summary: &'static str,
        handler: impl Handler<T, App>,
    ) -> Self {
        let (query, header, body, reply, events) = Default::default();
        let (method, handler) = ("get", routing::get(handler));
        Self { path, handler, method, summary, query, header, body, reply, events }
    }

    pub fn post<T: 'static>(
        path: &'static str,
        summary: &'static str,
        handler: impl Handler<T, App>,
    ) -> Self {
        let posted = routing::post(handler.clone());
        Self { method: "post", handler: posted, ..Self::get(path, summary, handler) }
    }

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn header(self, name: &'static str, meaning: &'static str) -> Self {
        Self { header: Some((name, meaning)), ..self }
    }

    pub fn body<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    pub fn reply<T: JsonSchema>(self) -> Self {
        Self { reply: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    /// The reply is a stream, with server-sent events of this name among others.
    pub fn event<T: JsonSchema>(mut self, name: &'static str) -> Self {
        self.events.push((name, SchemaGenerator::subschema_for::<T>));
        self
    }

    fn operation(&self, generator: &mut SchemaGenerator) -> Value {
        let json_of = |schema: Schema| json!({"application/json": {"schema": schema}});
        let content = match self.reply {
            Some(reply) => json_of(reply(generator)),
            None => {
                let events = self.events.iter().map(|(name, data)| {
                    json!({"properties": {"event": {"const": name}, "data": data(generator)}})
                });
                json!({"text/event-stream": {"schema": {"oneOf": events.collect::<Value>()}}})
            }
        };
        let problem = json_of(generator.subschema_for::<published::Problem>());
        let mut operation = json!({
            "summary": self.summary,
            "parameters": self.parameters(generator),
            "responses": {
                "200": {"description": "Done.", "content": content},
                "default": {"description": "Refused, or failed.", "content": problem},
            },
        });
        if let Some(body) = self.body {
            operation["requestBody"] =
                json!({"required": true, "content": json_of(body(generator))});
        }
        operation
    }

    fn parameters(&self, generator: &mut SchemaGenerator) -> Vec<Value> {
        let text = json!({"type": "string"});
        let in_path = self.path.split('/').filter_map(|it| it.strip_prefix('{')?.strip_suffix('}'));
        let mut all: Vec<_> = in_path
            .map(|name| json!({"name": name, "in": "path", "required": true, "schema": text}))
            .collect();
        let query = self.query.map(|query| query(generator).to_value()).unwrap_or_default();
        all.extend(query["properties"].as_object().into_iter().flatten().map(|(name, schema)| {
            json!({"name": name, "in": "query", "description": schema["description"], "schema": schema})
        }));
        all.extend(self.header.map(|(name, meaning)| {
            json!({"name": name, "in": "header", "description": meaning, "schema": text})
        }));
        all
    }
}

pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = SCHEMAS.into());
    let (mut generator, mut paths) = (settings.into_generator(), json!({}));
    for route in routes::table() {
        paths[route.path][route.method] = route.operation(&mut generator);
    }
    let published: Value = serde_json::from_str(&PUBLISHED.replace("#/$defs/", SCHEMAS))
        .expect("the schema is generated as JSON");
    let mut known = published["$defs"].as_object().cloned().unwrap_or_default();
    known.extend(generator.take_definitions(true));
    let mut schemas = Map::new();
    gather(&paths, &known, &mut schemas);
    schemas.sort_keys();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "muster",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "What `muster web` serves. Skip any field or event that you do not know.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas,
        },
    })
}

/// Copies the schemas that `value` refers to, directly or not. An unknown one is null.
fn gather(value: &Value, known: &Map<String, Value>, used: &mut Map<String, Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(item, known, used)),
        Value::Object(fields) => fields.values().for_each(|field| gather(field, known, used)),
        Value::String(text) => {
            if let Some(name) = text.strip_prefix(SCHEMAS).filter(|it| !used.contains_key(*it)) {
                let schema = known.get(name).unwrap_or(&Value::Null);
                used.insert(name.to_owned(), schema.clone());
                gather(schema, known, used);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_is_to_a_schema() {
        let document = openapi();
        let schemas = document["components"]["schemas"].as_object().unwrap();
        assert!(schemas.contains_key("HoldReason") && !schemas.contains_key("Call"));
        for (name, schema) in schemas {
            assert!(schema.is_object(), "{name} is missing from docs/schema.json");
        }
    }
}
