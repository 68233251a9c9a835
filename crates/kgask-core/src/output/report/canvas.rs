//! What all figures share: the frame, colours, axes and legend.

use maud::{Markup, html};

/// Okabe and Ito's, which colour-blind readers can tell apart.
pub const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#7a7a7a", "#cc79a7", "#e69f00", "#56b4e9"];
pub const INK: &str = "#1f2933";
pub const FAINT: &str = "#66717e";
pub const GRID: &str = "#e3e7eb";
/// Roughly the width of a character.
pub const CHARACTER: f64 = 7.2;
pub const LINE: f64 = 18.0;

pub fn colour(at: usize) -> &'static str {
    COLOURS[at % COLOURS.len()]
}

/// A coordinate, to a tenth of a pixel.
pub fn px(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

/// At most `most` characters. Long names of relations differ at their ends.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().count().checked_sub(most) {
        Some(extra @ 1..) => format!("…{}", text.chars().skip(extra + 1).collect::<String>()),
        _ => text.into(),
    }
}

pub fn widest<'a>(labels: impl IntoIterator<Item = &'a String>) -> f64 {
    CHARACTER * labels.into_iter().map(|label| label.chars().count()).max().unwrap_or(0) as f64
}

/// A figure that stands alone, on white, with its title at the top.
pub fn frame(title: &str, [width, height]: [f64; 2], content: Markup) -> Markup {
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label=(title) width=(px(width)) height=(px(height))
            viewBox={ "0 0 " (px(width)) " " (px(height)) } font-family="system-ui, sans-serif" font-size="12" fill=(INK) {
            rect width="100%" height="100%" fill="white" {}
            text x="4" y="16" font-size="13" font-weight="600" { (title) }
            (content)
        }
    }
}

/// Entries in rows under the title, and the height at which they end.
pub fn legend<'a>(entries: impl Iterator<Item = (&'a str, &'a str, bool)>, width: f64) -> (Markup, f64) {
    let (mut x, mut y, mut placed) = (4.0, 2.0 * LINE, Vec::new());
    for (name, colour, is_dashed) in entries {
        let own = 40.0 + CHARACTER * name.chars().count() as f64;
        if x > 4.0 && x + own > width {
            (x, y) = (4.0, y + LINE);
        }
        placed.push(html! {
            path d={ "M" (px(x)) " " (y - 4.0) "h20" } stroke=(colour) stroke-width="3" stroke-dasharray=[is_dashed.then_some("5 3")] {}
            text x=(px(x + 25.0)) y=(y) { (name) }
        });
        x += own;
    }
    (html! { @for entry in &placed { (entry) } }, if placed.is_empty() { LINE } else { y } + 14.0)
}

/// Values along one side of a figure.
pub struct Axis {
    pub title: String,
    pub ticks: Vec<(f64, String)>,
    ends: [f64; 2],
    is_logarithmic: bool,
}

impl Axis {
    /// Round ticks that cover the values from `least` to `most`.
    pub fn covering(title: &str, least: f64, most: f64) -> Self {
        let span = (most - least).max(1e-3);
        let power = 10_f64.powf((span / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|step| span / step <= 6.0)
            .unwrap_or(10.0 * power);
        let (first, decimals) = ((least / step).floor(), (-step.log10().floor()).max(0.0) as usize);
        let count = (((most - 1e-9) / step).ceil() - first).clamp(1.0, 10.0) as usize;
        let values = (0..=count).map(|at| (first + at as f64) * step);
        Self::with_ticks(title, values.map(|value| (value, format!("{value:.decimals$}"))).collect(), false)
    }

    /// From the first tick to the last.
    pub fn with_ticks(title: &str, ticks: Vec<(f64, String)>, is_logarithmic: bool) -> Self {
        let ends = [ticks.first(), ticks.last()].map(|tick| tick.map_or(0.0, |tick| tick.0));
        Self { title: title.into(), ticks, ends, is_logarithmic }
    }

    /// Where `value` lies between the pixels `from` and `to`; at the nearer end if it is outside.
    pub fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let [value, least, most] =
            [value, self.ends[0], self.ends[1]].map(|it| if self.is_logarithmic { it.ln() } else { it });
        px(from + (to - from) * if most > least { ((value - least) / (most - least)).clamp(0.0, 1.0) } else { 0.5 })
    }

    /// Upright lines from `top` to `bottom`, with the labels and the title under them.
    pub fn along_bottom(&self, [left, right]: [f64; 2], [top, bottom]: [f64; 2]) -> Markup {
        html! {
            @for (value, label) in &self.ticks {
                @let x = self.place(*value, left, right);
                path d={ "M" (x) " " (top) "V" (bottom) } stroke=(GRID) {}
                text x=(x) y=(bottom + 15.0) text-anchor="middle" fill=(FAINT) { (label) }
            }
            text x=(px(left.midpoint(right))) y=(bottom + 33.0) text-anchor="middle" fill=(FAINT) { (self.title) }
        }
    }
}
