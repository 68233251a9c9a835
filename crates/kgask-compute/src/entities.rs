//! Trained entity vectors, as they are stored and scored.

use half::bf16;

use crate::complex;

/// A complex number as two bf16 values: the real part in the low half, the imaginary part in the high half.
pub type Word = u32;

#[inline(always)]
pub(crate) fn parts(word: Word) -> [f32; 2] {
    [f32::from_bits(word << 16), f32::from_bits(word & 0xffff_0000)]
}

/// A table of entity vectors. Scoring one query is bound by memory, so bf16 halves its time.
#[derive(Clone, Copy)]
pub struct Entities<'a> {
    /// `dim` words for each entity.
    pub words: &'a [Word],
    /// Complex numbers in a vector.
    pub dim: usize,
}

impl<'a> Entities<'a> {
    /// The nearest stored form of a complex number.
    pub fn word(re: f32, im: f32) -> Word {
        Word::from(bf16::from_f32(re).to_bits()) | Word::from(bf16::from_f32(im).to_bits()) << 16
    }

    /// Stores as many numbers of a complex vector as there are `words`.
    pub fn round(vector: &[f32], words: &mut [Word]) {
        for ((word, &re), &im) in words.iter_mut().zip(vector).zip(&vector[vector.len() / 2..]) {
            *word = Self::word(re, im);
        }
    }

    /// Whether no value is NaN or infinite.
    pub fn is_finite(self) -> bool {
        self.words
            .iter()
            .fold(true, |finite, word| finite & (word & 0x7f80 != 0x7f80) & (word >> 16 & 0x7f80 != 0x7f80))
    }

    pub(crate) fn count(self) -> usize {
        self.words.len() / self.dim
    }

    #[inline(always)]
    pub(crate) fn row(self, entity: u32) -> &'a [Word] {
        &self.words[entity as usize * self.dim..][..self.dim]
    }

    /// One entity as a complex vector.
    #[inline(always)]
    pub fn vector(self, entity: u32) -> Vec<f32> {
        let mut vector = vec![0.0; 2 * self.dim];
        let (re, im) = vector.split_at_mut(self.dim);
        for ((re, im), &word) in re.iter_mut().zip(im).zip(self.row(entity)) {
            [*re, *im] = parts(word);
        }
        vector
    }

    /// The vector head·relation, whose dot product with an entity is that entity's score as the tail.
    #[inline(always)]
    pub fn query(self, head: u32, relation: &[f32]) -> Vec<f32> {
        let mut query = vec![0.0; 2 * self.dim];
        complex::add_product(&self.vector(head), relation, &mut query);
        query
    }
}
