//! Four kinds of figure, as SVG. They know nothing of studies.
//!
//! plotters 0.3 draws these worse. Its legend lies over the data, series that share a category print over each other,
//! long names are cut off, and its SVG has no tooltips and no label for a screen reader.

use maud::{Markup, html};

use super::canvas::{Axis, CHARACTER, FAINT, GRID, INK, LINE, colour, frame, legend, px, shortened, widest};

const WIDTH: f64 = 500.0;
const RIGHT: f64 = WIDTH - 24.0;
/// Room for the labels and the title of the bottom axis.
const FOOT: f64 = 42.0;

pub struct Line {
    pub name: String,
    pub colour: &'static str,
    pub is_dashed: bool,
    pub points: Vec<[f64; 2]>,
}

pub fn lines(title: &str, x: &Axis, y: &Axis, lines: &[Line]) -> Markup {
    let (key, top) = legend(lines.iter().map(|line| (&line.name[..], line.colour, line.is_dashed)), WIDTH);
    let (left, bottom) = (62.0, top + 230.0);
    let at = |point: &[f64; 2]| [x.place(point[0], left, RIGHT), y.place(point[1], bottom, top)];
    frame(
        title,
        [WIDTH, bottom + FOOT],
        html! {
            (key) (x.along_bottom([left, RIGHT], [top, bottom]))
            @for (value, label) in &y.ticks {
                @let y = y.place(*value, bottom, top);
                path d={ "M" (left) " " (y) "H" (RIGHT) } stroke=(GRID) {}
                text x=(left - 6.0) y=(px(y + 4.0)) text-anchor="end" fill=(FAINT) { (label) }
            }
            text transform={ "translate(14 " (top.midpoint(bottom)) ") rotate(-90)" } text-anchor="middle" fill=(FAINT) { (y.title) }
            @for line in lines {
                polyline points={ @for [x, y] in line.points.iter().map(at) { (x) "," (y) " " } } fill="none"
                    stroke=(line.colour) stroke-width="2" stroke-dasharray=[line.is_dashed.then_some("5 3")] {}
                @if line.points.len() <= 8 && !line.is_dashed || line.points.len() == 1 {
                    @for [x, y] in line.points.iter().map(at) { circle cx=(x) cy=(y) r="3.5" fill=(line.colour) {} }
                }
            }
        },
    )
}

/// For each row, a value and the ends of its interval.
pub struct Dots {
    pub name: String,
    pub colour: &'static str,
    pub values: Vec<Option<[f64; 3]>>,
}

pub fn dots(title: &str, axis: &str, rows: &[String], series: &[Dots]) -> Markup {
    let (key, top) = legend(series.iter().map(|dots| (&dots.name[..], dots.colour, false)), WIDTH);
    let rows: Vec<String> = rows.iter().map(|row| shortened(row, 20)).collect();
    let (left, pitch) = (widest(&rows) + 18.0, (6.0 * series.len() as f64 + 8.0).max(LINE));
    let bottom = top + pitch * rows.len() as f64;
    let x = Axis::covering(
        axis,
        0.0,
        series.iter().flat_map(|dots| &dots.values).flatten().fold(0.0, |most, it| it[2].max(most)),
    );
    frame(
        title,
        [WIDTH, bottom + FOOT],
        html! {
            (key)
            @for (row, label) in rows.iter().enumerate() {
                @let y = top + pitch * row as f64;
                @if row % 2 == 0 { rect x="0" y=(y) width=(px(RIGHT + 8.0)) height=(pitch) fill="#f5f7f9" {} }
                text x=(px(left - 10.0)) y=(y + pitch / 2.0 + 4.0) text-anchor="end" { (label) }
            }
            (x.along_bottom([left, RIGHT], [top, bottom]))
            @for (at, dots) in series.iter().enumerate() {
                @for (row, values) in dots.values.iter().enumerate().filter_map(|(row, values)| Some((row, (*values)?))) {
                    @let y = top + pitch * (row as f64 + 0.5) + 6.0 * (at as f64 - (series.len() - 1) as f64 / 2.0);
                    @let [middle, low, high] = values.map(|value| x.place(value, left, RIGHT));
                    path d={ "M" (low) " " (y) "H" (high) } stroke=(dots.colour) stroke-width="1.5" {}
                    circle cx=(middle) cy=(y) r="3.2" fill=(dots.colour) { title { (dots.name) ": " (format!("{:.3}", values[0])) } }
                }
            }
        },
    )
}

/// A percentage that rests on some queries.
pub struct Share {
    pub labels: Vec<String>,
    pub percent: f64,
    pub queries: usize,
}

impl Share {
    /// With fewer queries than this, a figure is marked as thin.
    pub const ENOUGH: usize = 5;

    fn is_thin(&self) -> bool {
        self.queries < Self::ENOUGH
    }

    fn tip(&self, mean: f64) -> Markup {
        let relative = if mean > 0.0 { format!(", {:.2} times the mean", self.percent / mean) } else { String::new() };
        html! { title { (self.labels.join(", then ")) (format!(": {:.1}%{relative}; queries: {}", self.percent, self.queries)) } }
    }
}

pub fn bars(title: &str, axis: &str, mean: f64, bars: &[Share]) -> Markup {
    let labels: Vec<String> = bars.iter().map(|bar| shortened(&bar.labels.concat(), 28)).collect();
    let (left, right, top) = (widest(&labels) + 14.0, WIDTH - 104.0, 44.0);
    let (x, bottom) = (
        Axis::covering(axis, 0.0, bars.iter().fold(mean, |most, bar| bar.percent.max(most))),
        top + LINE * bars.len() as f64,
    );
    let middle = x.place(mean, left, right);
    frame(
        title,
        [WIDTH, bottom + FOOT],
        html! {
            (x.along_bottom([left, right], [top, bottom]))
            text x=(right + 42.0) y=(top - 6.0) text-anchor="end" fill=(FAINT) { "× mean" }
            text x=(WIDTH - 4.0) y=(top - 6.0) text-anchor="end" fill=(FAINT) { "queries" }
            @for (row, (bar, label)) in bars.iter().zip(&labels).enumerate() {
                @let y = top + LINE * row as f64;
                g fill=(if bar.is_thin() { FAINT } else { INK }) text-anchor="end" {
                    (bar.tip(mean))
                    text x=(px(left - 6.0)) y=(y + 13.0) { (label) }
                    rect x=(px(left)) y=(y + 3.0) width=(px((x.place(bar.percent, left, right) - left).max(1.0))) height=(LINE - 6.0)
                        fill=(colour(0)) opacity=(if bar.is_thin() { 0.3 } else { 1.0 }) {}
                    @if mean > 0.0 { text x=(right + 42.0) y=(y + 13.0) { (format!("{:.1}", bar.percent / mean)) } }
                    text x=(WIDTH - 4.0) y=(y + 13.0) { (bar.queries) }
                }
            }
            path d={ "M" (middle) " " (top - 3.0) "V" (bottom) } stroke=(INK) stroke-dasharray="4 3" {}
            // The label keeps clear of the heading on its right.
            text x=(middle.min(right - 4.0 * CHARACTER)) y=(top - 6.0) text-anchor="middle" fill=(FAINT) { "mean" }
        },
    )
}

/// From orange at a quarter of the mean, through white, to blue at four times the mean.
fn shade(ratio: f64) -> String {
    let strength = if ratio.is_nan() { 0.0 } else { (ratio.log2() / 2.0).clamp(-1.0, 1.0) };
    let full: [f64; 3] = if strength > 0.0 { [74.0, 155.0, 212.0] } else { [240.0, 150.0, 80.0] };
    let [red, green, blue] = full.map(|part| (244.0 + strength.abs() * (part - 244.0)) as u8);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// Each cell's labels name its row and its column. Those that are not among `rows` and `columns` are left out.
pub fn heat_map(title: &str, mean: f64, [rows, columns]: &[Vec<String>; 2], cells: &[Share]) -> Markup {
    const CELL: f64 = 28.0;
    let [row_labels, column_labels] =
        [rows, columns].map(|names| names.iter().map(|name| shortened(name, 22)).collect::<Vec<_>>());
    let (left, top) = (widest(&row_labels) + 30.0, 0.75 * widest(&column_labels) + 58.0);
    let (right, bottom) = (left + CELL * columns.len() as f64, top + CELL * rows.len() as f64);
    let place =
        |names: &[String], at: usize, cell: &Share| names.iter().position(|name| Some(name) == cell.labels.get(at));
    frame(
        title,
        [WIDTH.max(right + 0.7 * widest(&column_labels)), bottom + 40.0],
        html! {
            text x=(px(left.midpoint(right))) y="38" text-anchor="middle" fill=(FAINT) { "second relation" }
            text transform={ "translate(14 " (px(top.midpoint(bottom))) ") rotate(-90)" } text-anchor="middle" fill=(FAINT) { "first relation" }
            @for (at, label) in row_labels.iter().enumerate() {
                @let y = px(top + CELL * (at as f64 + 0.5));
                path d={ "M" (px(left)) " " (y) "H" (px(right)) } stroke=(GRID) {}
                text x=(px(left - 6.0)) y=(px(y + 4.0)) text-anchor="end" { (label) }
            }
            @for (at, label) in column_labels.iter().enumerate() {
                @let x = px(left + CELL * (at as f64 + 0.5));
                path d={ "M" (x) " " (px(top)) "V" (px(bottom)) } stroke=(GRID) {}
                text transform={ "translate(" (x) " " (px(top - 6.0)) ") rotate(-45)" } { (label) }
            }
            @for cell in cells {
                @if let (Some(row), Some(column)) = (place(rows, 0, cell), place(columns, 1, cell)) {
                    g transform={ "translate(" (px(left + CELL * column as f64)) " " (px(top + CELL * row as f64)) ")" } {
                        (cell.tip(mean))
                        rect width=(CELL - 2.0) height=(CELL - 2.0) x="1" y="1" rx=[cell.is_thin().then_some(CELL / 2.0)] fill=(shade(cell.percent / mean)) {}
                    text x=(CELL / 2.0) y="18" text-anchor="middle" font-size="11" font-weight=(if cell.is_thin() { 400 } else { 700 }) { (format!("{:.0}", cell.percent)) }
                    }
                }
            }
            g transform={ "translate(4 " (px(bottom + 14.0)) ")" } {
                @for (at, (ratio, label)) in [(0.25, "¼"), (0.5, "½"), (1.0, "1"), (2.0, "2"), (4.0, "4")].into_iter().enumerate() {
                    rect x=(24 * at) width="23" height="18" fill=(shade(ratio)) {}
                    text x=(24 * at + 12) y="13" text-anchor="middle" { (label) }
                }
                text x=(120.0 + CHARACTER) y="13" fill=(FAINT) { (format!("times the mean, {mean:.0}%; round: under {} queries", Share::ENOUGH)) }
            }
        },
    )
}
