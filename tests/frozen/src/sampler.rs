//! Makes up values of any type, until each variant has stood in each place where it can.
//!
//! It is a deserializer with no input. A text or a number follows from the name of its field, so
//! that neighbours differ, and a number is too large for a narrower type.

use std::collections::BTreeSet;
use std::vec;

use serde::de::value::{Error, U32Deserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

/// The first has every option and list filled. The others leave out what has nothing new.
pub fn samples<T: DeserializeOwned>() -> Result<Vec<T>, String> {
    let (mut progress, mut samples) = (Progress::default(), Vec::new());
    while samples.is_empty() || !progress.untried.is_empty() {
        let root = Sampler { progress: &mut progress, path: "/".to_owned(), enums: Vec::new() };
        samples.push(T::deserialize(root).map_err(|error| format!("no sample: {error}"))?);
    }
    Ok(samples)
}

/// A place is the path of fields and variants that leads to it, with a slash after each.
#[derive(Default)]
struct Progress {
    entered: BTreeSet<String>,
    /// Variants that have had no turn yet.
    untried: BTreeSet<String>,
}

impl Progress {
    fn has_untried_below(&self, path: &str) -> bool {
        self.untried.range(path.to_owned()..).next().is_some_and(|it| it.starts_with(path))
    }
}

struct Sampler<'a> {
    progress: &'a mut Progress,
    path: String,
    /// The enums around this place.
    enums: Vec<&'static [&'static str]>,
}

/// Stands in a path for the inside of an option, a list or a map.
const INSIDE: &str = "*";

impl<'a> Sampler<'a> {
    fn at(&mut self, step: &str) -> Sampler<'_> {
        let path = format!("{}{step}/", self.path);
        Sampler { progress: self.progress, path, enums: self.enums.clone() }
    }

    fn name(&self) -> &str {
        self.path.rsplit('/').find(|step| !["", INSIDE].contains(step)).unwrap_or("value")
    }

    fn number(&self) -> u8 {
        self.name().bytes().fold(0, |sum, byte| (sum + byte % 100) % 100)
    }

    fn text(&self) -> &str {
        match self.name() {
            // A task's id is a tuple that begins with these two, and a key must have a known name.
            "0" => "example.com",
            "1" => "owner/name",
            "key" => "enter",
            name => name,
        }
    }

    fn is_worth_filling(&mut self) -> bool {
        let inside = format!("{}{INSIDE}/", self.path);
        self.progress.has_untried_below(&inside) | self.progress.entered.insert(inside)
    }

    fn parts(self, steps: impl IntoIterator<Item = impl ToString>) -> Parts<'a> {
        let steps: Vec<_> = steps.into_iter().map(|step| step.to_string()).collect();
        Parts { whole: self, steps: steps.into_iter() }
    }

    /// An enum inside itself gets its first variant, which has to end the recursion.
    fn choose(&mut self, variants: &'static [&'static str]) -> usize {
        if self.enums.contains(&variants) {
            return 0;
        }
        self.enums.push(variants);
        let paths: Vec<_> = variants.iter().map(|it| format!("{}{it}/", self.path)).collect();
        if self.progress.entered.insert(paths[0].clone()) {
            self.progress.untried.extend(paths.iter().cloned());
        }
        let index = paths.iter().position(|path| self.progress.has_untried_below(path));
        let index = index.unwrap_or_default();
        self.progress.untried.remove(&paths[index]);
        index
    }
}

macro_rules! numbers {
    ($($method:ident $visit:ident $kind:ident $least:literal,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit($least + $kind::from(self.number()))
        }
    )*};
}

impl<'de> Deserializer<'de> for Sampler<'_> {
    type Error = Error;

    serde::forward_to_deserialize_any! {
        i8 i16 i128 u128 f32 char str string bytes byte_buf identifier ignored_any
    }

    numbers! {
        deserialize_u8 visit_u8 u8 1,
        deserialize_u16 visit_u16 u16 300,
        deserialize_u32 visit_u32 u32 70_000,
        deserialize_u64 visit_u64 u64 5_000_000_000,
        deserialize_i32 visit_i32 i32 -70_000,
        deserialize_i64 visit_i64 i64 1_800_000_000_000,
        deserialize_f64 visit_f64 f64 0.5,
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.text())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(true)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        match self.is_worth_filling() {
            true => visitor.visit_some(self.at(INSIDE)),
            false => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let item = self.is_worth_filling().then_some(INSIDE);
        visitor.visit_seq(self.parts(item))
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let entry = if self.is_worth_filling() { &["name", "value"][..] } else { &[] };
        visitor.visit_map(self.at(INSIDE).parts(entry))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.parts(0..len))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.struct_variant(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let index = self.choose(variants);
        visitor.visit_enum(Variant { index: index as u32, content: self.at(variants[index]) })
    }
}

/// The fields of a struct, the items of a tuple or a list, or a map's key and value.
struct Parts<'a> {
    whole: Sampler<'a>,
    steps: vec::IntoIter<String>,
}

impl<'de> SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.steps.next().map(|step| seed.deserialize(self.whole.at(&step))).transpose()
    }
}

impl<'de> MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        Ok(self.next_element_seed(seed)?.expect("a value follows each key"))
    }
}

struct Variant<'a> {
    index: u32,
    content: Sampler<'a>,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Sampler<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Sampler<'a>), Error> {
        Ok((seed.deserialize(U32Deserializer::<Error>::new(self.index))?, self.content))
    }
}

impl<'de> VariantAccess<'de> for Sampler<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_seq(self.parts(fields))
    }
}
