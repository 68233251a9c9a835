//! Catching an `or` that splits more of the query than its writer meant.
//!
//! In `a(?x, ?g), b(?g) or c(?g)`, the last alternative stands alone and says nothing of `?x`. If it holds at all, it
//! makes every entity an answer.

use super::lexer::Token;
use super::syntax::Spanned;
use super::{Fault, Span};

/// For one `or`: each alternative, as the spans of its conditions.
pub(super) type Alternatives = Vec<Vec<Span>>;

fn whole(conditions: &[Span]) -> Span {
    conditions[0].start..conditions[conditions.len() - 1].end
}

/// Refuses an alternative that shares no variable with the rest of the query, where another alternative does.
pub(super) fn check(text: &str, tokens: &[Spanned<Token>], alternatives: &Alternatives) -> Result<(), Fault> {
    let spans: Vec<Span> = alternatives.iter().map(|conditions| whole(conditions)).collect();
    let variables = || tokens.iter().filter(|(token, _)| matches!(token, Token::Variable(_)));
    let outside: Vec<&Token> =
        variables().filter(|(_, span)| !whole(&spans).contains(&span.start)).map(|(token, _)| token).collect();
    let link = |own: &Span| variables().find(|(token, span)| own.contains(&span.start) && outside.contains(&token));
    let (Some(first), Some((_, linked))) =
        (spans.iter().position(|it| link(it).is_none()), spans.iter().find_map(link))
    else {
        return Ok(());
    };
    let end = (first..spans.len()).find(|&at| link(&spans[at]).is_some()).unwrap_or(spans.len());
    // The condition next to the lone alternatives was probably meant to be one of them.
    let (before, after) =
        (first.checked_sub(1).map(|at| &alternatives[at][..]), alternatives.get(end).map(|it| &it[..]));
    let meant = match (before, after) {
        (Some([_, .., last]), _) => Some(last.start..spans[end - 1].end),
        (_, Some([next, _, ..])) => Some(spans[first].start..next.end),
        _ => None,
    };
    let advice = meant.map_or_else(String::new, |Span { start, end }| {
        format!(
            ". `or` splits more than `,` does; with brackets: {}({}){}",
            &text[..start],
            &text[start..end],
            &text[end..]
        )
    });
    let variable = &text[linked.clone()];
    Fault::at(
        &spans[first],
        format!("this alternative never mentions {variable}, so it would hold for every {variable} alike{advice}"),
    )
}
