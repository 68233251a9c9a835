//! How alike two names are, and an index that finds the most alike among many.

use rayon::prelude::*;

use super::{Interner, Lists};

/// Lower-case words with single spaces, so that `MONDO:1` and `mondo_1` agree.
fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if !folded.is_empty() {
            folded.push(' ');
        }
        folded.push_str(word);
    }
    folded.to_lowercase()
}

/// A folded text, with a bit for each sort of character in it.
#[derive(Clone, Copy)]
struct Text<'a> {
    text: &'a str,
    letters: u64,
}

impl<'a> Text<'a> {
    fn new(text: &'a str) -> Self {
        let bit = |c: char| if c.is_ascii_digit() { c as u32 - 48 } else { 10 + c as u32 % 54 };
        Self { text, letters: text.chars().fold(0, |letters, c| letters | 1 << bit(c)) }
    }

    /// The edits that turn it into `have`, if they are few enough to be typos. Each adds or removes one sort at most.
    fn typos(self, have: Text) -> Option<usize> {
        const LONGEST_WITH_TYPOS: usize = 200;
        let len = self.text.len();
        let allowed = (len / 3).min(1 + len / 7).min(3);
        let unshared = (self.letters & !have.letters).count_ones().max((have.letters & !self.letters).count_ones());
        let is_near =
            unshared as usize <= allowed && len.abs_diff(have.text.len()) <= allowed && len <= LONGEST_WITH_TYPOS;
        is_near.then(|| strsim::osa_distance(self.text, have.text)).filter(|&typos| typos <= allowed)
    }

    /// How far the word `have` is from this word: whole, begun, inside, or mistyped.
    fn word_distance(self, have: Text) -> Option<usize> {
        let (has_all, is_long) = (self.letters & !have.letters == 0, self.text.len() > 3);
        match have.text {
            other if has_all && other.starts_with(self.text) => Some(usize::from(other != self.text)),
            other if has_all && is_long && other.contains(self.text) => Some(3),
            _ if is_long => self.typos(have).map(|typos| 2 + 2 * typos),
            _ => None,
        }
    }

    /// Best first: the same; the same but for typos; holding its words, at the sum of their distances.
    fn distance(self, have: Text, of_words: Option<usize>) -> Option<usize> {
        let by_typos = self.typos(have).map(|typos| if typos == 0 { 0 } else { 1 + 2 * typos });
        of_words.map(|distance| 1 + distance).into_iter().chain(by_typos).min()
    }
}

/// Many names, in parts that are indexed and searched side by side.
pub(super) struct Names {
    parts: Vec<Part>,
}

/// Few enough that a part's table of words stays in the cache.
const NAMES_PER_PART: usize = 1 << 14;

impl Names {
    pub fn new(names: &[&str]) -> Self {
        Self { parts: names.par_chunks(NAMES_PER_PART).map(Part::new).collect() }
    }

    /// Each name that is like `text`, by its number, with its distance.
    pub fn like(&self, text: &str) -> Vec<(usize, usize)> {
        let folded = fold(text);
        if folded.is_empty() {
            return Vec::new();
        }
        let of_part = |(at, part): (usize, &Part)| part.like(&folded, at * NAMES_PER_PART);
        self.parts.par_iter().enumerate().flat_map_iter(of_part).collect()
    }
}

/// Names, with each distinct word once, so that a search compares it once.
struct Part {
    words: Interner,
    word_letters: Vec<u64>,
    folded: Vec<(Box<str>, u64)>,
    words_of: Lists<u32>,
}

impl Part {
    fn new(names: &[&str]) -> Self {
        let (mut words, mut folded) = (Interner::default(), Vec::with_capacity(names.len()));
        let (mut starts, mut items) = (vec![0], Vec::new());
        for name in names {
            let text = fold(name);
            items.extend(text.split(' ').map(|word| words.intern(word)));
            starts.push(items.len() as u32);
            let letters = Text::new(&text).letters;
            folded.push((text.into(), letters));
        }
        let word_letters = (0..words.count() as u32).map(|word| Text::new(words.text(word)).letters).collect();
        Self { words, word_letters, folded, words_of: Lists { starts: starts.into(), items: items.into() } }
    }

    /// Its names are numbered from `first`.
    fn like(&self, folded: &str, first: usize) -> Vec<(usize, usize)> {
        /// Beyond this many words, only the whole text is compared.
        const MOST_WORDS: usize = 32;
        const FAR: u8 = u8::MAX;
        let (wanted, words): (_, Vec<Text>) = (Text::new(folded), folded.split(' ').map(Text::new).collect());
        let distances = |word: &Text| -> Vec<u8> {
            let known = (0..).zip(&self.word_letters).map(|(at, &letters)| Text { text: self.words.text(at), letters });
            known.map(|have| word.word_distance(have).map_or(FAR, |distance| distance as u8)).collect()
        };
        let tables: Option<Vec<Vec<u8>>> = (words.len() <= MOST_WORDS).then(|| words.iter().map(distances).collect());
        let like = self.folded.iter().enumerate().filter_map(|(at, (text, letters))| {
            let nearest = |table: &Vec<u8>| self.words_of.get(at).iter().map(|&word| table[word as usize]).min();
            let of_word = |table| nearest(table).filter(|&distance| distance != FAR).map(usize::from);
            let of_words = tables.as_ref().and_then(|tables| tables.iter().map(of_word).sum());
            Some((first + at, wanted.distance(Text { text, letters: *letters }, of_words)?))
        });
        like.collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn names_keep_their_numbers_across_parts() {
        let mut names = vec!["other"; 2 * NAMES_PER_PART + 5];
        names[2 * NAMES_PER_PART + 3] = "Aspirin";
        assert_eq!(Names::new(&names).like("aspirin"), [(2 * NAMES_PER_PART + 3, 0)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn the_bits_never_hide_a_match(wanted in "[abé1 ]{1,12}", names in prop::collection::vec("[abcé1 ]{0,14}", 1..40)) {
            let blind = |text| Text { text, letters: 0 };
            let (folded, all): (_, Vec<String>) = (fold(&wanted), names.iter().map(|name| fold(name)).collect());
            let plain = all.iter().enumerate().filter(|_| !folded.is_empty()).filter_map(|(at, have)| {
                let of_word = |word| have.split(' ').filter_map(|other| blind(word).word_distance(blind(other))).min();
                Some((at, blind(&folded).distance(blind(have), folded.split(' ').map(of_word).sum())?))
            });
            let found = Names::new(&names.iter().map(String::as_str).collect::<Vec<_>>()).like(&wanted);
            prop_assert_eq!(found, plain.collect::<Vec<_>>());
        }
    }
}
