//! The causal network. One pass over a run gives a risk at every step, from that step and those before.
//!
//! A step's tokens and the running counts go through dilated convolutions that look only backwards.
//! A running maximum then remembers what they found, such as two events in the wrong order, however
//! long ago. The output reads all three, and the counts directly as well.

use anyhow::{Result, ensure};
use tch::{Kind, Tensor};

use crate::features::{Bags, CONTEXT, Sheet, Vocabulary};

const WIDTH: i64 = 16;
const MEMORY: i64 = 8;
const DILATIONS: [i64; 3] = [1, 2, 4];
const _: () = assert!((DILATIONS[0] + DILATIONS[1] + DILATIONS[2]) < CONTEXT as i64);

/// The weights, in the order of [`Network::shapes`].
pub struct Network(pub Vec<Tensor>);

impl Network {
    /// Each weight's shape, and the size of its first values.
    fn shapes(vocabulary: &Vocabulary) -> Vec<([i64; 2], f64)> {
        let [events, changes] = vocabulary.sizes();
        let layer = |from: i64, to: i64| [([from, to], (3.0 / from as f64).sqrt()), ([1, to], 0.0)];
        let layers = [(WIDTH, WIDTH)]
            .into_iter()
            .chain(DILATIONS.map(|_| (2 * WIDTH, WIDTH)))
            .chain([(WIDTH, MEMORY), (2 * WIDTH + MEMORY, WIDTH), (2 * WIDTH, 2)]);
        [([events, WIDTH], 0.1), ([changes, WIDTH], 0.01)]
            .into_iter()
            .chain(layers.flat_map(|(from, to)| layer(from, to)))
            .collect()
    }

    /// The values of a new network. They come from our generator, since torch's is shared by all threads.
    pub fn random(vocabulary: &Vocabulary, random: &mut fastrand::Rng) -> Vec<f32> {
        let sizes = Self::shapes(vocabulary)
            .into_iter()
            .flat_map(|([rows, columns], size)| {
                std::iter::repeat_n(size, (rows * columns) as usize)
            });
        sizes
            .map(|size| ((random.f64() * 2.0 - 1.0) * size) as f32)
            .collect()
    }

    /// A network from all its values in one flat tensor.
    pub fn of(values: &Tensor, vocabulary: &Vocabulary) -> Result<Self> {
        let shapes = Self::shapes(vocabulary);
        let sizes: Vec<i64> = shapes
            .iter()
            .map(|([rows, columns], _)| rows * columns)
            .collect();
        ensure!(
            sizes.iter().sum::<i64>() as usize == values.numel(),
            "its weights do not fit its vocabulary"
        );
        Ok(Self(
            values
                .split_with_sizes(&sizes, 0)
                .into_iter()
                .zip(shapes)
                .map(|(part, (shape, _))| part.view(shape))
                .collect(),
        ))
    }

    fn embed(&self, table: usize, bags: &Bags, sheet: &Sheet) -> Tensor {
        let (table, tokens, starts) = (
            &self.0[table],
            Tensor::from_slice(&bags.tokens),
            Tensor::from_slice(&bags.starts),
        );
        let weights = bags
            .weights
            .iter()
            .any(|weight| *weight != 1.0)
            .then(|| Tensor::from_slice(&bags.weights).to_kind(table.kind()));
        Tensor::embedding_bag(table, &tokens, &starts, false, 0, false, weights, false)
            .0
            .view([sheet.rows as i64, sheet.length as i64, WIDTH])
    }

    fn layer(&self, number: usize, input: &Tensor) -> Tensor {
        let (rows, length, width) = input.size3().expect("a sheet has three dimensions");
        self.0[3 + 2 * number]
            .addmm(&input.reshape([-1, width]), &self.0[2 + 2 * number])
            .view([rows, length, -1])
    }

    /// For each row and step, the logit of a coming failure and that of a failed run; and what is
    /// remembered there. `memory` is what was at the start of each row, if anything is to be;
    /// the first `context` steps add nothing to it.
    pub fn forward(
        &self,
        sheet: &Sheet,
        memory: Option<&Tensor>,
        context: i64,
    ) -> (Tensor, Tensor) {
        let (length, counts) = (
            sheet.length as i64,
            self.embed(1, &sheet.changes, sheet).cumsum(1, None::<Kind>),
        );
        let mut hidden = (self.embed(0, &sheet.events, sheet) + self.layer(0, &counts)).relu();
        for (number, dilation) in (1..).zip(DILATIONS) {
            let earlier = hidden
                .constant_pad_nd([0, 0, dilation, 0])
                .narrow(1, 0, length);
            hidden = self
                .layer(number, &Tensor::cat(&[&hidden, &earlier], 2))
                .relu()
                + hidden;
        }
        let mut found = self.layer(4, &hidden).relu();
        if let Some(memory) = memory {
            let fresh = if context > 0 {
                found
                    .narrow(1, context, length - context)
                    .constant_pad_nd([0, 0, context, 0])
            } else {
                found
            };
            found = fresh.cummax(1).0.maximum(memory);
        }
        let joined = self
            .layer(5, &Tensor::cat(&[&hidden, &found, &counts], 2))
            .relu();
        (self.layer(6, &Tensor::cat(&[joined, counts], 2)), found)
    }

    /// The memory of a run that has not started.
    pub fn blank(&self) -> Tensor {
        Tensor::zeros([1, 1, MEMORY], (self.0[0].kind(), tch::Device::Cpu))
    }
}
