//! The entries of a list that someone has pasted, from a spreadsheet, a paper or a mail.

use hashbrown::HashSet;

use super::Graph;

const SEPARATORS: [char; 2] = [',', ';'];
/// A name with more commas than this is found only on a line or in a cell of its own.
const MOST_COMMAS: usize = 8;

impl Graph {
    /// The distinct entries of the text, in their order.
    ///
    /// Lines and tabs always part them. Commas and semicolons do too, unless they stand within one of the graph's names,
    /// as in "1,2-dichloroethane". Spaces do where they stand between names.
    pub fn entries_of(&self, pasted: &str) -> Vec<String> {
        let mut entries = Vec::new();
        for mut rest in pasted.split(['\n', '\r', '\t']) {
            while !rest.is_empty() {
                let end = self.end_of_entry(rest);
                entries.extend(self.words_or_whole(bare(&rest[..end])));
                rest = rest.get(end + 1..).unwrap_or_default();
            }
        }
        let mut seen = HashSet::new();
        entries.into_iter().filter(|entry| !entry.is_empty() && seen.insert(*entry)).map(String::from).collect()
    }

    /// The end of the longest name that the text starts with, or else its first separator.
    fn end_of_entry(&self, text: &str) -> usize {
        const LONGEST_NAME: usize = 2000;
        let mut ends: Vec<usize> = text.match_indices(SEPARATORS).map(|(at, _)| at).take(MOST_COMMAS + 1).collect();
        if ends.len() <= MOST_COMMAS || text.len() <= LONGEST_NAME {
            ends.push(text.len());
        }
        ends.iter().rev().copied().find(|&end| self.has_name(bare(&text[..end]))).unwrap_or(ends[0])
    }

    /// A name that the graph lacks may hold a word that it has, so three words in four must be names.
    fn words_or_whole<'a>(&self, entry: &'a str) -> Vec<&'a str> {
        let words: Vec<&str> = entry.split_whitespace().collect();
        let names = words.iter().filter(|word| self.has_name(word)).count();
        if 4 * names >= 3 * words.len() && !self.has_name(entry) { words } else { vec![entry] }
    }
}

/// Without the spaces around it, and without the quotes that a spreadsheet or a program adds.
fn bare(cell: &str) -> &str {
    let cell = cell.trim();
    let inside = |quote| cell.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(cell).trim()
}
