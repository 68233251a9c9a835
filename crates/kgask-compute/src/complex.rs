//! The arithmetic of ComplEx and N3. A complex vector is its real parts followed by its imaginary parts.
//!
//! The score is s(h, r, t) = Re Σ h·r·conj(t), which is the plain dot product of the *query* h·r with t.

#[inline(always)]
fn halves(vector: &[f32], dim: usize) -> (&[f32], &[f32]) {
    (&vector[..dim], &vector[dim..][..dim])
}

/// `out += a·b`, with `b` conjugated when `sign` is -1.
#[inline(always)]
fn add_signed_product(a: &[f32], b: &[f32], sign: f32, out: &mut [f32]) {
    let dim = out.len() / 2;
    let ((a_re, a_im), (b_re, b_im)) = (halves(a, dim), halves(b, dim));
    let (re, im) = out.split_at_mut(dim);
    let im = &mut im[..dim];
    for k in 0..dim {
        re[k] += a_re[k] * b_re[k] - sign * a_im[k] * b_im[k];
        im[k] += a_im[k] * b_re[k] + sign * a_re[k] * b_im[k];
    }
}

/// `out += a·b`.
#[inline(always)]
pub fn add_product(a: &[f32], b: &[f32], out: &mut [f32]) {
    add_signed_product(a, b, 1.0, out);
}

/// `out += a·conj(b)`. With `a` the gradient of a product x·b, this is the gradient of x.
#[inline(always)]
pub fn add_conjugate_product(a: &[f32], b: &[f32], out: &mut [f32]) {
    add_signed_product(a, b, -1.0, out);
}

/// The complex conjugate.
pub fn conjugate(vector: &[f32]) -> Vec<f32> {
    let (re, im) = vector.split_at(vector.len() / 2);
    re.iter().copied().chain(im.iter().map(|part| -part)).collect()
}

/// The real dot product, Re Σ a·conj(b).
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>(), [0.0; LANES]);
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// The Euclidean length.
#[inline(always)]
pub fn norm(vector: &[f32]) -> f32 {
    dot(vector, vector).sqrt()
}

/// The N3 penalty Σ |z|³, with the complex modulus.
pub fn n3(vector: &[f32]) -> f32 {
    let (re, im) = vector.split_at(vector.len() / 2);
    re.iter().zip(im).map(|(re, im)| (re * re + im * im).sqrt().powi(3)).sum()
}

/// Adds the gradient of `weight` times [`n3`], which is 3·weight·|z|·z.
#[inline(always)]
pub fn add_n3_gradient(vector: &[f32], weight: f32, gradient: &mut [f32]) {
    let dim = gradient.len() / 2;
    let (re, im) = halves(vector, dim);
    let (re_gradient, im_gradient) = gradient.split_at_mut(dim);
    let im_gradient = &mut im_gradient[..dim];
    for k in 0..dim {
        let slope = 3.0 * weight * (re[k] * re[k] + im[k] * im[k]).sqrt();
        re_gradient[k] += slope * re[k];
        im_gradient[k] += slope * im[k];
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn n3_cubes_the_complex_modulus() {
        assert_eq!(super::n3(&[3.0, 4.0]), 125.0);
    }
}
