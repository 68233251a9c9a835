//! The shapes of query that benchmarks use (Ren and Leskovec 2020), as templates.

use serde::{Deserialize, Serialize};

use crate::base::setting::Setting;
use crate::{Error, Result};

/// A named template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// What results call it.
    pub name: String,
    /// A query with blanks.
    pub template: String,
}

/// Each standard shape's name, its template, and what it asks in words. Atoms are written toward the answer.
pub const STANDARD: [(&str, &str, &str); 14] = [
    ("1p", "?x : _(_, ?x)", "one edge"),
    ("2p", "?x : _(_, ?v), _(?v, ?x)", "a chain of two"),
    ("3p", "?x : _(_, ?u), _(?u, ?v), _(?v, ?x)", "a chain of three"),
    ("2i", "?x : _(_, ?x), _(_, ?x)", "both of two edges"),
    ("3i", "?x : _(_, ?x), _(_, ?x), _(_, ?x)", "all of three edges"),
    ("ip", "?x : _(_, ?v), _(_, ?v), _(?v, ?x)", "both of two edges, then one more"),
    ("pi", "?x : _(_, ?v), _(?v, ?x), _(_, ?x)", "a chain of two, and an edge"),
    ("2u", "?x : _(_, ?x) or _(_, ?x)", "either of two edges"),
    ("up", "?x : (_(_, ?v) or _(_, ?v)), _(?v, ?x)", "either of two edges, then one more"),
    ("2in", "?x : _(_, ?x), not _(_, ?x)", "one edge, but not another"),
    ("3in", "?x : _(_, ?x), _(_, ?x), not _(_, ?x)", "two edges, but not a third"),
    ("inp", "?x : _(_, ?v), not _(_, ?v), _(?v, ?x)", "one edge but not another, then one more"),
    ("pin", "?x : _(_, ?v), _(?v, ?x), not _(_, ?x)", "a chain of two, but not an edge"),
    ("pni", "?x : not (_(_, ?v), _(?v, ?x)), _(_, ?x)", "an edge, but not a chain of two"),
];

impl Shape {
    /// The standard shapes with these names, and then the `templates`, each with or without `NAME=` before it.
    /// With neither, all standard shapes.
    pub fn list(names: &[String], templates: &[String]) -> Result<Vec<Self>> {
        let all = STANDARD.map(|(name, template, _)| Self { name: name.into(), template: template.into() });
        if names.is_empty() && templates.is_empty() {
            return Ok(all.into());
        }
        let standard = |name: &String| {
            let unknown =
                || format!("there is no shape {name:?}; there are {}", STANDARD.map(|shape| shape.0).join(" "));
            all.iter()
                .find(|shape| shape.name == name.trim())
                .cloned()
                .ok_or_else(|| Error::setting(Setting::Shapes, unknown()))
        };
        let mut shapes: Vec<Self> = names.iter().map(standard).collect::<Result<_>>()?;
        for (number, text) in (1..).zip(templates) {
            shapes.push(
                match text.split_once('=').filter(|(name, _)| !name.contains('?') && !name.trim().is_empty()) {
                    Some((name, template)) => Self { name: name.trim().into(), template: template.trim().into() },
                    None => Self { name: format!("template{number}"), template: text.trim().into() },
                },
            );
        }
        match shapes.iter().enumerate().find(|(at, shape)| shapes[..*at].iter().any(|other| other.name == shape.name)) {
            Some((_, twice)) => Err(Error::setting(Setting::Shapes, format!("{:?} is given twice", twice.name))),
            None => Ok(shapes),
        }
    }
}
