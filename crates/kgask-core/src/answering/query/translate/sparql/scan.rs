//! A look at the text before it is parsed: for its size, and for ids that are no valid IRIs.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use spargebra::term::NamedNode;

use super::super::{Size, Source};
use crate::answering::query::Fault;
use crate::base::limits;
use crate::input::read::RDF_BASE;

pub(super) struct Prepared {
    pub text: String,
    /// For each id that was rewritten: where it ends in this text, and in the original.
    ends: Vec<[usize; 2]>,
}

/// Writes each id such as `<Side Effect::C1>` as an IRI that the parser takes.
pub(super) fn prepare(source: Source) -> Result<Prepared, Fault> {
    let (text, graph) = (source.text, source.graph);
    let is_name = |name: &str| {
        graph.entity_with_id(name).is_some()
            || graph.match_relation(name).is_some()
            || graph.kind_names.iter().any(|kind| kind == name)
    };
    let (mut prepared, mut size) = (Prepared { text: String::new(), ends: Vec::new() }, Size::default());
    let (mut at, mut copied, mut is_in_values) = (0, 0, false);
    while let Some(first) = text[at..].chars().next() {
        let (rest, mut len) = (&text[at..], first.len_utf8());
        let counted = match first {
            '(' | '[' | '{' if !is_in_values || first == '{' => size.open(),
            ')' | ']' | '}' if !is_in_values || first == '}' => size.close(),
            '#' => {
                len = rest.find(['\n', '\r']).unwrap_or(rest.len());
                Ok(())
            }
            '"' | '\'' => {
                len = string_length(rest);
                Ok(())
            }
            '<' if let Some(inner) = between_angles(rest)
                .filter(|inner| is_name(inner) || !inner.contains(|own| NOT_IN_IRIS.contains(own))) =>
            {
                len = inner.len() + 2;
                if is_name(inner) && NamedNode::new(inner).is_err() {
                    prepared.text +=
                        &format!("{}<{RDF_BASE}{}>", &text[copied..at], utf8_percent_encode(inner, NON_ALPHANUMERIC));
                    copied = at + len;
                    prepared.ends.push([prepared.text.len(), copied]);
                }
                // It could be two comparisons with parentheses between them.
                inner
                    .matches(['(', '!', '-', '+', '*', '&'])
                    .filter(|_| inner.starts_with(['(', '!', '-', '+', '?', '$']))
                    .try_for_each(|_| size.open())
            }
            '|' | '/' | '^' | '&' | '!' | '+' | '-' | '*' | '.' | ';' | '=' | '<' | '>' if !is_in_values => {
                size.add_word()
            }
            _ if first.is_alphabetic() => {
                len = rest.find(|own: char| !own.is_alphanumeric() && own != '_').unwrap_or(rest.len());
                is_in_values |= rest[..len].eq_ignore_ascii_case("values") && !text[..at].ends_with(['?', '$', ':']);
                Ok(())
            }
            _ => Ok(()),
        };
        is_in_values &= first != '}';
        counted.or_else(|cause| Fault::at(&(at..at + len), cause))?;
        at += len;
    }
    prepared.text += &text[copied..];
    Ok(prepared)
}

const NOT_IN_IRIS: &str = " \t\"{}|^`\\";

fn between_angles(text: &str) -> Option<&str> {
    let end = text[1..].bytes().take(limits::ID_BYTES + 1).position(|byte| b"<>\n".contains(&byte))?;
    text[1 + end..].starts_with('>').then(|| &text[1..=end])
}

/// With its quotes, of which there may be three.
fn string_length(text: &str) -> usize {
    let quote = if text.starts_with(&text[..1].repeat(3)) { &text[..3] } else { &text[..1] };
    let mut characters = text.char_indices().skip(quote.len());
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if text[at..].starts_with(quote) {
            return at + quote.len();
        }
    }
    text.len()
}

impl Prepared {
    /// The parser's `message` is "error at LINE:COLUMN: expected …".
    pub fn syntax_fault(&self, original: &str, message: &str) -> Fault {
        let mut numbers = message.split([' ', ':']).filter_map(|word| word.parse::<usize>().ok());
        let [line, column] = [(); 2].map(|()| numbers.next().unwrap_or(1).saturating_sub(1));
        let line_start: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
        let at = line_start + self.text[line_start..].chars().take(column).map(char::len_utf8).sum::<usize>();
        let [end, original_end] = self.ends.iter().rfind(|[end, _]| *end <= at).copied().unwrap_or_default();
        let start = original.floor_char_boundary(original_end + at - end);
        let cause = match message.split_once("expected ").map_or(message, |(_, expected)| expected) {
            expected if expected.contains("Prefix not found") => "a prefix has no PREFIX line".into(),
            expected if expected.len() < 80 => format!("expected {expected}"),
            _ => "it cannot go on like this".into(),
        };
        Fault {
            span: start..original.ceil_char_boundary(start + 1),
            cause: format!("this is not a SPARQL query: {cause}"),
        }
    }
}
