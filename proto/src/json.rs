//! How fields that serde cannot guess are written as JSON. build.rs picks one for each such field.

use std::fmt::Display;

use serde::{Serialize, Serializer, ser::Error};

fn spell<E: TryFrom<i32> + Display>(number: i32) -> Option<String> {
    E::try_from(number).ok().filter(|_| number != 0).map(|word| word.to_string())
}

/// An enum as its word, or null if it is unspecified.
pub fn word<E: TryFrom<i32> + Display, S: Serializer>(number: &i32, out: S) -> Result<S::Ok, S::Error> {
    spell::<E>(*number).serialize(out)
}

pub fn words<E: TryFrom<i32> + Display, S: Serializer>(numbers: &[i32], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(numbers.iter().map(|number| spell::<E>(*number)))
}

/// A time in RFC 3339, or a duration in seconds.
pub fn text<T: Display, S: Serializer>(value: &Option<T>, out: S) -> Result<S::Ok, S::Error> {
    value.as_ref().map(T::to_string).serialize(out)
}

/// A string that holds a JSON object, as that object.
pub fn object<S: Serializer>(json: &str, out: S) -> Result<S::Ok, S::Error> {
    let json = if json.is_empty() { "{}" } else { json };
    serde_json::from_str::<serde_json::Value>(json).map_err(S::Error::custom)?.serialize(out)
}
