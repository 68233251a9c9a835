//! Options from JSON, and results to it.

use kgask_core::base::setting::Setting;
use kgask_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn options<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let cause = error.to_string();
        Error::setting(
            Setting::Other("options"),
            cause.rsplit_once(" at line ").map_or(&cause[..], |(cause, _)| cause).trim_start_matches(".: "),
        )
    })
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results have only text for keys")
}
