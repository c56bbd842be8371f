//! Reads closed JSON objects, with errors that name the member at fault.
//!
//! Derived deserialisers will not do: they take an array for an object and a missing key for
//! `null`, and refuse the repeated keys that these formats allow.

use serde_json::{Map, Value};

use crate::digest::has_digest_form;

pub type Read<T> = Result<T, String>;

pub struct Object<'a> {
    name: &'a str,
    members: &'a Map<String, Value>,
}

impl<'a> Object<'a> {
    /// An object that has exactly these keys.
    pub fn closed(value: &'a Value, name: &'a str, keys: &[&str]) -> Read<Self> {
        let members = value
            .as_object()
            .ok_or_else(|| format!("`{name}` is not an object"))?;
        if let Some(missing) = keys.iter().find(|key| !members.contains_key(**key)) {
            return Err(format!("`{name}` lacks the key `{missing}`"));
        }
        if let Some(extra) = members.keys().find(|key| !keys.contains(&key.as_str())) {
            return Err(format!("`{name}` has the unknown key {extra:?}"));
        }
        Ok(Self { name, members })
    }

    pub fn value(&self, key: &str) -> &'a Value {
        self.members.get(key).unwrap_or(&Value::Null)
    }

    /// The member as `convert` reads it; `expected` says what that takes.
    pub fn read<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Read<T> {
        convert(self.value(key)).ok_or_else(|| format!("`{}.{key}` is not {expected}", self.name))
    }

    pub fn object(&self, key: &'a str, keys: &[&str]) -> Read<Self> {
        Self::closed(self.value(key), key, keys)
    }

    pub fn string_where(
        &self,
        key: &str,
        expected: &str,
        accept: impl FnOnce(&str) -> bool,
    ) -> Read<String> {
        self.read(key, expected, |value| {
            value
                .as_str()
                .filter(|text| accept(text))
                .map(str::to_owned)
        })
    }

    pub fn string(&self, key: &str) -> Read<String> {
        self.string_where(key, "a string", |_| true)
    }

    pub fn non_empty(&self, key: &str) -> Read<String> {
        self.string_where(key, "a non-empty string", |text| !text.is_empty())
    }

    pub fn digest(&self, key: &str) -> Read<String> {
        self.string_where(
            key,
            "`sha256:` and 64 lower-case hex digits",
            has_digest_form,
        )
    }

    pub fn constant(&self, key: &str, expected: &str) -> Read<()> {
        self.read(key, &format!("`{expected}`"), |value| {
            (value == expected).then_some(())
        })
    }

    pub fn token<T>(&self, key: &str, from_token: fn(&str) -> Option<T>) -> Read<T> {
        self.read(key, "a known token", |value| {
            value.as_str().and_then(from_token)
        })
    }

    pub fn integer(&self, key: &str) -> Read<u64> {
        self.read(key, "an unsigned integer", Value::as_u64)
    }

    pub fn null(&self, key: &str) -> Read<()> {
        self.read(key, "null", Value::as_null)
    }

    pub fn nullable<T>(
        &self,
        key: &'a str,
        read: impl FnOnce(&Self, &'a str) -> Read<T>,
    ) -> Read<Option<T>> {
        (!self.value(key).is_null())
            .then(|| read(self, key))
            .transpose()
    }

    pub fn strings(&self, key: &str) -> Read<Vec<String>> {
        self.read(key, "an array of strings", |value| {
            value
                .as_array()?
                .iter()
                .map(|item| item.as_str().map(str::to_owned))
                .collect()
        })
    }

    pub fn array<T>(&self, key: &str, read: impl Fn(&'a Value) -> Read<T>) -> Read<Vec<T>> {
        let items = self
            .read(key, "an array", Value::as_array)?
            .iter()
            .enumerate();
        items
            .map(|(index, item)| read(item).map_err(|error| format!("{key}[{index}]: {error}")))
            .collect()
    }
}

pub fn strictly_ascending<T>(items: &[T], what: &str, key: fn(&T) -> &str) -> Read<()> {
    match items.windows(2).find(|pair| key(&pair[0]) >= key(&pair[1])) {
        Some(pair) => Err(format!(
            "{what} do not strictly ascend at {:?}",
            key(&pair[1])
        )),
        None => Ok(()),
    }
}
