//! Completing a query as it is typed.

use std::cmp::Reverse;

use super::lexer::{self, Token, tokens};
use super::{Language, quote_entity, quote_relation};
use crate::graph::{Directed, Graph, Split};

const MOST_ENTITIES: usize = 40;

/// What the last word of `typed` can become, and the byte at which that word starts.
///
/// Inside a relation's parentheses these are the entities that fit there; elsewhere, relations and variables.
pub fn complete(graph: &Graph, typed: &str) -> (usize, Vec<String>) {
    if Language::of(typed) != Language::Kgask {
        return (typed.len(), Vec::new());
    }
    let (mut tokens, is_quoted) = match (tokens(typed), tokens(&format!("{typed}\""))) {
        (Ok(tokens), _) => (tokens, false),
        (_, Ok(tokens)) => (tokens, true),
        _ => return (typed.len(), Vec::new()),
    };
    tokens.pop();
    let begun = tokens.pop_if(|(token, span)| {
        is_quoted || span.end == typed.len() && matches!(token, Token::Word(_) | Token::Variable(_))
    });
    let (token, start) = begun.map_or((Token::Word(String::new()), typed.len()), |(token, span)| (token, span.start));
    let before: Vec<Token> = tokens.into_iter().map(|(token, _)| token).collect();
    let starts_with =
        |text: &str, prefix: &str| text.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix));

    let mut options: Vec<String> = match (token, open_place(graph, &before)) {
        (Token::Variable(prefix), _) => {
            let names =
                before.iter().filter_map(|token| if let Token::Variable(name) = token { Some(name) } else { None });
            names.filter(|name| name.starts_with(&prefix)).map(|name| format!("?{name}")).collect()
        }
        (Token::Word(prefix) | Token::Text(prefix), Some(ends)) => {
            let named = graph
                .entities()
                .filter_map(|entity| Some((entity, graph.spellings(entity).find(|name| starts_with(name, &prefix))?)));
            let mut found: Vec<_> =
                named.filter(|&(entity, _)| ends.iter().all(|&end| graph.fits(entity, end))).collect();
            found.sort_by_key(|&(entity, _)| Reverse(graph.degree(entity, Split::EVERYTHING)));
            found.into_iter().take(MOST_ENTITIES).map(|(_, name)| quote_entity(name)).collect()
        }
        (Token::Word(prefix) | Token::Text(prefix), None) => {
            let names = graph.relations().map(|(_, relation)| &relation.name);
            names.filter(|name| starts_with(name, &prefix)).map(|name| quote_relation(name) + "(").collect()
        }
        _ => Vec::new(),
    };
    options.sort_unstable();
    options.dedup();
    (start, options)
}

/// How many bytes of the text `after` the cursor belong to the word that was `begun` before it. A completion replaces both.
pub fn rest_of_word(begun: &str, after: &str) -> usize {
    let mut end = match begun.chars().next() {
        None => return 0,
        Some('?') => return lexer::name(after).len(),
        Some('"') => {
            // If the quotes after the cursor pair up among themselves, this name has no end yet.
            let quotes = unescaped_quotes(after);
            if quotes.len() % 2 == 1 { quotes[0] + 1 } else { 0 }
        }
        Some(_) => lexer::bare_word(after).len(),
    };
    // A completed relation brings its own bracket.
    if after[end..].starts_with('(') {
        end += 1;
    }
    end
}

fn unescaped_quotes(text: &str) -> Vec<usize> {
    let (mut letters, mut quotes) = (text.char_indices(), Vec::new());
    while let Some((at, letter)) = letters.next() {
        match letter {
            '"' => quotes.push(at),
            '\\' => _ = letters.next(),
            _ => {}
        }
    }
    quotes
}

/// If an entity comes next: the end of a relation that it must fit, where there is one.
fn open_place(graph: &Graph, before: &[Token]) -> Option<Option<Directed>> {
    let last =
        |marks: &[&'static str]| before.iter().rposition(|token| marks.iter().any(|&mark| *token == Token::Mark(mark)));
    let in_set = last(&["{", "}"]).filter(|&at| before[at] == Token::Mark("{"));
    let before = &before[..in_set.unwrap_or(before.len())];
    if matches!(before.last(), Some(Token::Mark("!=" | "=" | "in"))) {
        return Some(None);
    }
    let open = last(&["(", ")"]).filter(|&at| before.get(at) == Some(&Token::Mark("(")))?;
    let (Token::Word(name) | Token::Text(name)) = &before[open.checked_sub(1)?] else { return None };
    let is_first = open + 1 == before.len();
    Some(graph.find_relation(name).ok().map(|relation| if is_first { relation.backward() } else { relation.forward() }))
}
