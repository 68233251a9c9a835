//! Numbers and lists as people read them.

use std::borrow::Cow;

/// "1 edge", "1,200 edges".
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e']))) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", grouped(count)),
        (_, None) => format!("{} {noun}s", grouped(count)),
    }
}

/// A count with commas between its thousands.
pub fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// The first few, and how many more.
pub(crate) fn some(items: &[String]) -> String {
    const SHOWN: usize = 5;
    let more =
        items.len().checked_sub(SHOWN).filter(|&more| more > 0).map(|more| format!(" and {} more", grouped(more)));
    items[..items.len().min(SHOWN)].join(", ") + &more.unwrap_or_default()
}

/// The text, with an apostrophe before it if a spreadsheet would run it as a formula.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@']) && !text.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// The word for one of an option's choices, as users type it.
pub fn word(choice: impl serde::Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().into()
}

/// "40 seconds", "12 minutes", "2.5 hours".
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..100.0 => counted(seconds.ceil() as usize, "second"),
        ..6000.0 => counted((seconds / 60.0).round() as usize, "minute"),
        _ => format!("{:.1} hours", seconds / 3600.0),
    }
}

/// A score to three digits, and never "1" unless it is.
pub fn show_score(score: f32) -> String {
    match score {
        0.0 | 1.0 => score.to_string(),
        0.9995..1.0 => format!("{:.4}", score.min(0.9999)),
        0.001.. => format!("{score:.3}"),
        _ => format!("{score:.1e}"),
    }
}
