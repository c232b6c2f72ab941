//! Fills a Rust type from the tree, placing every error and noting every key that the type lacks.

use std::cell::RefCell;
use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};

use super::tree::{has_odd_space_after_colon, odd_space};
use super::{Entry, Node, Remark, Value, nearest};

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) node: &'a Node,
    pub(super) warnings: &'a RefCell<Vec<Remark>>,
}

impl<'a> Reader<'a> {
    fn text(self, expected: &str) -> Result<&'a str, Remark> {
        match &self.node.value {
            Value::Text(text) => Ok(text),
            Value::Null(spelling) if !spelling.is_empty() => Ok(spelling),
            _ => Err(self.mismatch(expected)),
        }
    }

    fn entries(self) -> Result<&'a [Entry], Remark> {
        match &self.node.value {
            Value::Map(_) | Value::Null(_) => Ok(self.node.entries()),
            Value::Text(text) if has_odd_space_after_colon(text) => Err(odd_space().at(self.node)),
            _ => Err(self
                .mismatch("keys with values")
                .hint("Put each `key: value` on a line of its own, with a space after the colon.")),
        }
    }

    fn mismatch(self, expected: &str) -> Remark {
        let found = match &self.node.value {
            Value::Null(_) => "nothing".to_owned(),
            // An error may be logged, and a variable's value may be a secret.
            Value::Text(_) if self.node.path.split('.').any(|key| key == "env") => {
                "text".to_owned()
            }
            Value::Text(text) => format!("`{text}`"),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "keys with values".to_owned(),
        };
        Remark::new(format!("expected {expected}, found {found}")).at(self.node)
    }

    fn visit_entries<'de, V: Visitor<'de>>(
        self,
        entries: impl Iterator<Item = &'a Entry>,
        visitor: V,
    ) -> Result<V::Value, Remark> {
        let pairs = entries.map(|entry| (entry.key.as_str(), Self { node: &entry.node, ..self }));
        visitor.visit_map(MapDeserializer::new(pairs)).map_err(|remark| remark.at(self.node))
    }

    fn warn_of_unknown(self, entry: &Entry, fields: &[&str]) {
        let parent = entry.node.path.strip_suffix(&entry.key).unwrap_or_default();
        let advice = match entry.key.split_once('.') {
            Some((outer, inner)) if fields.contains(&outer) => {
                format!("write `{outer}:` and indent `{inner}` under it")
            }
            _ => {
                let known = nearest(&entry.key, fields.iter().copied()).unwrap_or_default();
                format!("the nearest known key is `{parent}{known}`")
            }
        };
        let warning = Remark::new(format!("unknown key, ignored; {advice}"));
        self.warnings.borrow_mut().push(warning.at(&entry.node));
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Remark;

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 f64 char str string identifier bytes byte_buf
        unit unit_struct tuple tuple_struct
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Remark> {
        let hint = "Text that holds `: ` or starts with a bracket or a brace needs quotes.";
        visitor.visit_str(self.text("text").map_err(|remark| remark.hint(hint))?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Remark> {
        let expected = "true or false";
        match self.text(expected)?.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" => visitor.visit_bool(true),
            "false" | "no" | "off" => visitor.visit_bool(false),
            _ => Err(self.mismatch(expected)),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Remark> {
        let expected = "a whole number, 0 or more";
        let hint = "Write digits alone. A key that ends in _ms counts milliseconds.";
        let number = self.text(expected)?.trim().replace('_', "").parse();
        visitor.visit_u64(number.map_err(|_| self.mismatch(expected).hint(hint))?)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Remark> {
        let expected = format!("one of {}", variants.join(", "));
        let text = self.text(&expected)?.trim();
        match variants.iter().find(|variant| variant.eq_ignore_ascii_case(text)) {
            Some(&variant) => visitor.visit_enum(variant.into_deserializer()),
            None => Err(self.mismatch(&expected)),
        }
    }

    /// A type that asks for this takes one text or a list.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Remark> {
        match self.node.value {
            Value::List(_) => self.deserialize_seq(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Remark> {
        if self.node.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Remark> {
        let items = match &self.node.value {
            Value::List(items) => items.as_slice(),
            // One word can only be one item. Several might be one or many.
            Value::Text(text) if !text.is_empty() && !text.contains([' ', '\n', ',']) => {
                std::slice::from_ref(self.node)
            }
            _ => {
                let hint = "Write the items in brackets with commas between, as in [one, two].";
                return Err(self.mismatch("a list").hint(hint));
            }
        };
        visitor.visit_seq(SeqDeserializer::new(items.iter().map(|node| Self { node, ..self })))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Remark> {
        self.visit_entries(self.entries()?.iter(), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Remark> {
        let (known, unknown): (Vec<_>, Vec<_>) =
            self.entries()?.iter().partition(|entry| fields.contains(&entry.key.as_str()));
        unknown.into_iter().for_each(|entry| self.warn_of_unknown(entry, fields));
        self.visit_entries(known.into_iter().filter(|entry| !entry.node.is_null()), visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Remark> {
        visitor.visit_unit()
    }
}

impl IntoDeserializer<'_, Remark> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl de::Error for Remark {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("`{field}` is missing")).hint(format!("Add `{field}:` and a value."))
    }
}
