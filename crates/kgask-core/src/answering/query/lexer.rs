//! Cuts a query into tokens.

use super::{Fault, Span};
use crate::graph::Comparison;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Variable(String),
    List(String),
    Text(String),
    Word(String),
    /// The `.name` after a variable, without its dot.
    Property(String),
    /// What follows that, such as `>= 5`.
    Comparison,
    /// What stands in square brackets after an atom, with the brackets.
    Condition,
    /// Punctuation, or a keyword in lower case.
    Mark(&'static str),
    End,
}

const PUNCTUATION: [&str; 8] = ["(", ")", "{", "}", ",", ":", "!=", "="];
const KEYWORDS: [&str; 5] = ["and", "or", "not", "known", "in"];
const OTHER_QUOTES: [char; 6] = ['\'', '`', '“', '”', '‘', '’'];

fn in_word(c: char) -> bool {
    !c.is_whitespace() && !c.is_control() && !"(){},\"?$!=".contains(c)
}

fn prefix(text: &str, inside: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !inside(c)).unwrap_or(text.len())]
}

/// The word at the start of `text`, which may be empty.
pub(super) fn bare_word(text: &str) -> &str {
    prefix(text, in_word)
}

pub(super) fn name(text: &str) -> &str {
    prefix(text, |c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// A fault's length, and its cause.
type Mistake = (usize, String);

/// The tokens with their places, the last being [`Token::End`].
pub(super) fn tokens(query: &str) -> Result<Vec<(Token, Span)>, Fault> {
    let (mut tokens, mut rest): (Vec<(Token, Span)>, _) = (Vec::new(), query.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = query.len() - rest.len();
        let found = match tokens.last() {
            Some((Token::Variable(_), span)) if first == '.' && span.end == start => property(rest),
            Some((Token::Property(_), _)) => comparison(rest).unwrap_or_else(|| token(rest, first)),
            Some((Token::Mark(")"), _)) if first == '[' => condition(rest),
            _ => token(rest, first),
        };
        let (token, len) = found.map_err(|(len, cause)| Fault { span: start..start + len, cause })?;
        tokens.push((token, start..start + len));
        rest = rest[len..].trim_start();
    }
    let end = query.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

fn property(text: &str) -> Result<(Token, usize), Mistake> {
    let (name, len) = match name(&text[1..]) {
        "" if text[1..].starts_with('"') => json_string(&text[1..]).map_err(|(len, cause)| (1 + len, cause))?,
        "" => return Err((1, "expected the name of a property after `.`".into())),
        name => (name.into(), name.len()),
    };
    Ok((Token::Property(name), 1 + len))
}

/// `None` if there is none, or if it is with a list, which has its own tokens.
fn comparison(text: &str) -> Option<Result<(Token, usize), Mistake>> {
    let word = bare_word(text);
    if word.eq_ignore_ascii_case("in") && text[word.len()..].trim_start().starts_with('$') {
        return None;
    }
    let found = Comparison::at_start_of(text).transpose()?;
    Some(found.map(|(_, len)| (Token::Comparison, len)).map_err(|cause| (word.len().max(1), cause)))
}

fn condition(text: &str) -> Result<(Token, usize), Mistake> {
    let (mut characters, mut open_quote) = (text.char_indices(), None);
    while let Some((at, character)) = characters.next() {
        match (character, open_quote) {
            (']', None) => return Ok((Token::Condition, at + 1)),
            ('"' | '\'' | '`', None) => open_quote = Some(character),
            ('\\', Some(_)) => _ = characters.next(),
            _ if open_quote == Some(character) => open_quote = None,
            _ => {}
        }
    }
    Err((1, "this condition has no closing `]`".into()))
}

/// The JSON string at the start of `text`, and its length there.
pub(super) fn json_string(text: &str) -> Result<(String, usize), Mistake> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    match strings.next() {
        Some(Ok(string)) => Ok((string, strings.byte_offset())),
        Some(Err(cause)) if !cause.is_eof() => {
            Err((1, r#"this is not a JSON string: write \\ for a backslash and \" for a quote, on one line"#.into()))
        }
        _ => Err((text.trim_end().len(), "this text has no closing quote".into())),
    }
}

/// The token at the start of `text`, and its length.
fn token(text: &str, first: char) -> Result<(Token, usize), Mistake> {
    if let Some(mark) = PUNCTUATION.into_iter().find(|mark| text.starts_with(mark)) {
        return Ok((Token::Mark(mark), mark.len()));
    }
    match first {
        '?' | '$' => match name(&text[1..]) {
            "" => Err((1, format!("expected a name after `{first}`"))),
            name if first == '?' => Ok((Token::Variable(name.into()), 1 + name.len())),
            name => Ok((Token::List(name.into()), 1 + name.len())),
        },
        '"' => json_string(text).map(|(string, len)| (Token::Text(string), len)),
        _ if OTHER_QUOTES.contains(&first) => {
            Err((first.len_utf8(), "write names in straight double quotes, as in \"asthma\"".into()))
        }
        '!' => Err((1, "write `not` to negate a condition, or `!=` to compare".into())),
        _ => match bare_word(text) {
            "" => Err((first.len_utf8(), format!("unexpected character {first:?}"))),
            word => {
                let keyword = KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(word));
                Ok((keyword.map_or_else(|| Token::Word(word.into()), Token::Mark), word.len()))
            }
        },
    }
}
