//! Edits JSON in place, so that its comments, order and layout stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use muster_events::Problem;
use serde_json::Value;

use super::unparsed;

/// No agent forgives more than comments and trailing commas.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Lets `edit` change the object under the top-level `key`, which goes if that leaves it empty.
pub fn edit_section(
    text: &str,
    key: &str,
    edit: impl FnOnce(&CstObject) -> Result<(), Problem>,
) -> Result<String, Problem> {
    let root = CstRootNode::parse(text, &OPTIONS).map_err(unparsed)?;
    let top = root.object_value_or_create().ok_or_else(|| unparsed("it is not an object"))?;
    if top.properties().iter().filter(|it| it.decoded_name().as_deref() == Some(key)).count() > 1 {
        return Err(unparsed(format!("`{key}` is in it twice")));
    }
    let section = top.object_value_or_create(key);
    let section = section.ok_or_else(|| unparsed(format!("`{key}` is not an object")))?;
    let before = section.to_string();
    edit(&section)?;
    if section.to_string() == before {
        return Ok(text.to_owned());
    }
    if let Some(emptied) = top.get(key).filter(|_| is_bare(&section.to_string())) {
        emptied.remove();
    }
    Ok(root.to_string())
}

/// Whether an object or a list has not even a comment in it.
pub fn is_bare(text: &str) -> bool {
    text.chars().filter(|it| !it.is_whitespace()).count() <= 2
}

pub fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(|element| element.as_object()).collect()
}

pub fn get(object: &CstObject, key: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(&object.get(key)?.value()?.to_string(), &OPTIONS).ok()
}

pub fn set(object: &CstObject, key: &str, value: Option<&Value>) {
    match (object.get(key), value) {
        (Some(property), Some(value)) => property.set_value(input(value)),
        (Some(property), None) => property.remove(),
        (None, Some(value)) => drop(object.append(key, input(value))),
        (None, None) => {}
    }
}

pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
