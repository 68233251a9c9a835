//! How alike two names are, and an index that finds the most alike among many.

use rayon::prelude::*;

use super::{Interner, Lists};

/// Lower-case words with single spaces, so that `MONDO:1` and `mondo_1` agree.
fn fold(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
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

/// Names, with each distinct word once, so that a search compares it once.
pub(super) struct Names {
    words: Interner,
    word_letters: Vec<u64>,
    folded: Vec<(Box<str>, u64)>,
    words_of: Lists<u32>,
}

impl Names {
    pub fn new(names: &[&str]) -> Self {
        let with_letters = |folded: String| (Text::new(&folded).letters, folded);
        let folded: Vec<(Box<str>, u64)> = names
            .par_iter()
            .map(|name| with_letters(fold(name)))
            .map(|(letters, text)| (text.into(), letters))
            .collect();
        let mut words = Interner::default();
        let words_of =
            folded.iter().map(|(text, _)| text.split(' ').map(|word| words.intern(word)).collect::<Vec<_>>()).collect();
        let word_letters = (0..words.count() as u32).map(|word| Text::new(words.text(word)).letters).collect();
        Self { words, word_letters, folded, words_of }
    }

    /// Each name that is like `text`, by its number, with its distance.
    pub fn like(&self, text: &str) -> Vec<(usize, usize)> {
        /// Beyond this many words, only the whole text is compared.
        const MOST_WORDS: usize = 32;
        const FAR: u8 = u8::MAX;
        const NAMES_PER_TASK: usize = 8192;
        let folded = fold(text);
        let (wanted, words): (_, Vec<Text>) = (Text::new(&folded), folded.split(' ').map(Text::new).collect());
        if folded.is_empty() {
            return Vec::new();
        }
        let distances = |word: &Text| -> Vec<u8> {
            let known = self.word_letters.par_iter().enumerate().with_min_len(NAMES_PER_TASK);
            let known = known.map(|(at, &letters)| Text { text: self.words.text(at as u32), letters });
            known.map(|have| word.word_distance(have).map_or(FAR, |distance| distance as u8)).collect()
        };
        let tables: Option<Vec<Vec<u8>>> = (words.len() <= MOST_WORDS).then(|| words.iter().map(distances).collect());
        let names = self.folded.par_iter().enumerate().with_min_len(NAMES_PER_TASK);
        let like = names.filter_map(|(at, (text, letters))| {
            let nearest = |table: &Vec<u8>| self.words_of.get(at).iter().map(|&word| table[word as usize]).min();
            let of_word = |table| nearest(table).filter(|&distance| distance != FAR).map(usize::from);
            let of_words = tables.as_ref().and_then(|tables| tables.iter().map(of_word).sum());
            Some((at, wanted.distance(Text { text, letters: *letters }, of_words)?))
        });
        like.collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
