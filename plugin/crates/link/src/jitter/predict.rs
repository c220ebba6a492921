//! How a sound would have gone on: linear prediction by Burg's method, whose filter is always stable.

use crate::codec::MAX_PACKET_FRAMES;

const ORDER: usize = 12;

/// `past` is a packet's samples, of which there are more than the order.
pub fn continuation(past: impl Iterator<Item = f32>) -> impl Iterator<Item = f32> {
    let mut forward = [0.0; MAX_PACKET_FRAMES];
    let count =
        forward.iter_mut().zip(past).map(|(place, sample)| *place = f64::from(sample)).count();
    let mut recent: [f64; ORDER] = std::array::from_fn(|back| forward[count - 1 - back]);
    let (mut backward, mut weights) = (forward, [0.0; ORDER]);
    // What is left at −80 dB is noise, and fitting it would only make the filter ring.
    let floor = 1e-30 + 1e-8 * forward.iter().map(|sample| sample * sample).sum::<f64>();
    for order in 0..ORDER {
        let (forward, backward) = (&mut forward[order + 1..count], &mut backward[..]);
        let (product, power) = (forward.iter().zip(&*backward))
            .fold((0.0, floor), |(product, power), (f, b)| {
                (product + f * b, power + f * f + b * b)
            });
        let reflection = 2.0 * product / power;
        for (f, b) in forward.iter_mut().zip(backward) {
            (*f, *b) = (*f - reflection * *b, *b - reflection * *f);
        }
        let before = weights;
        (0..order).for_each(|back| weights[back] -= reflection * before[order - 1 - back]);
        weights[order] = reflection;
    }
    std::iter::repeat_with(move || {
        let next = recent.iter().zip(&weights).map(|(sample, weight)| sample * weight).sum();
        recent.rotate_right(1);
        recent[0] = next;
        next as f32
    })
}
