//! Cuts a query into tokens.

use super::{Fault, Span};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Variable(String),
    List(String),
    Text(String),
    Word(String),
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

/// The tokens with their places, the last being [`Token::End`].
pub(super) fn tokens(query: &str) -> Result<Vec<(Token, Span)>, Fault> {
    let (mut tokens, mut rest) = (Vec::new(), query.trim_start());
    while let Some(first) = rest.chars().next() {
        let start = query.len() - rest.len();
        let (token, len) = token(rest, first).map_err(|(len, cause)| Fault { span: start..start + len, cause })?;
        tokens.push((token, start..start + len));
        rest = rest[len..].trim_start();
    }
    let end = query.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// The token at the start of `text` and its length, or the length and cause of a fault.
fn token(text: &str, first: char) -> Result<(Token, usize), (usize, String)> {
    if let Some(mark) = PUNCTUATION.into_iter().find(|mark| text.starts_with(mark)) {
        return Ok((Token::Mark(mark), mark.len()));
    }
    match first {
        '?' | '$' => match prefix(&text[1..], |c| c.is_alphanumeric() || c == '_' || c == '-') {
            "" => Err((1, format!("expected a name after `{first}`"))),
            name if first == '?' => Ok((Token::Variable(name.into()), 1 + name.len())),
            name => Ok((Token::List(name.into()), 1 + name.len())),
        },
        '"' => {
            let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
            match strings.next() {
                Some(Ok(string)) => Ok((Token::Text(string), strings.byte_offset())),
                Some(Err(cause)) if !cause.is_eof() => Err((
                    1,
                    r#"this is not a JSON string: write \\ for a backslash and \" for a quote, on one line"#.into(),
                )),
                _ => Err((text.trim_end().len(), "this text has no closing quote".into())),
            }
        }
        _ if OTHER_QUOTES.contains(&first) => {
            Err((first.len_utf8(), "write names in straight double quotes, as in \"asthma\"".into()))
        }
        '!' => Err((1, "write `not` to negate a condition, or `!=` to compare".into())),
        _ => match prefix(text, in_word) {
            "" => Err((first.len_utf8(), format!("unexpected character {first:?}"))),
            word => {
                let keyword = KEYWORDS.into_iter().find(|keyword| keyword.eq_ignore_ascii_case(word));
                Ok((keyword.map_or_else(|| Token::Word(word.into()), Token::Mark), word.len()))
            }
        },
    }
}
