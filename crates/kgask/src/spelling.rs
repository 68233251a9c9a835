//! How messages name options: as flags in a terminal, and as keys of JSON to the server's clients.

use kgask_core::base::setting::{Setting, Spelling};
use serde_json::Value;

pub struct AsFlags;

impl Spelling for AsFlags {
    fn name(&self, setting: Setting) -> String {
        match setting {
            Setting::Lists => "--list".into(),
            Setting::Parameters => "--param".into(),
            Setting::Start => "--from".into(),
            Setting::Templates => "--template".into(),
            Setting::Other(name) => name.into(),
            _ => format!("--{}", setting.key().replace('_', "-")),
        }
    }

    fn with_value(&self, setting: Setting, value: &Value) -> String {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let typed = match value {
            Value::Bool(_) => return self.name(setting),
            Value::Array(values) => values.iter().map(text).collect::<Vec<_>>().join(","),
            value => text(value),
        };
        format!("{} {}", self.name(setting), for_shell(&typed))
    }

    fn with_entry(&self, setting: Setting, entry: &str) -> String {
        format!("{} {entry}={}", self.name(setting), if setting == Setting::Lists { "FILE" } else { "VALUE" })
    }

    fn separator(&self) -> &'static str {
        " "
    }
}

/// The text as one word of a shell's command.
fn for_shell(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_-.,:/".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub struct AsJson;

impl Spelling for AsJson {
    fn name(&self, setting: Setting) -> String {
        setting.key()
    }

    fn with_value(&self, setting: Setting, value: &Value) -> String {
        match setting {
            Setting::Known => r#""filter": "known""#.into(),
            // Only the command trains.
            Setting::Symmetric | Setting::Start => AsFlags.with_value(setting, value),
            _ => format!("{:?}: {value}", setting.key()),
        }
    }

    fn with_entry(&self, setting: Setting, entry: &str) -> String {
        format!("{:?}: {{{entry:?}: …}}", setting.key())
    }
}
