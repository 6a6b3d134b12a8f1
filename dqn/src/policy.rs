//! A trained network with the returns that its atoms stand for, and its file.
//!
//! The file is safetensors: a `mean` and a `spread` for each layer, and one entry of metadata.
//! Invariant: a policy that was read has finite weights of the sizes that its shape says.

use std::collections::HashMap;

use rand::SeedableRng;
use rand::rngs::StdRng;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::network::{LAYERS, Network, Shape, Weights};
use crate::tensor::{Chosen, Step};

/// The version of the file format.
pub const FORMAT_VERSION: u64 = 1;
/// The metadata is all under one key, so that equal policies have equal bytes.
const METADATA_KEY: &str = "latchkey";
/// No size of a stored network is larger, so their products cannot overflow.
const MAX_SIZE: usize = 1 << 16;
/// Far beyond any trained weight or return, and far below what would overflow in the network.
const MAX_MAGNITUDE: f32 = 1e6;

/// Why a policy cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    #[error("not a policy: {0}")]
    Tensors(#[from] SafeTensorError),
    #[error("not a policy: its metadata is malformed: {0}")]
    Metadata(#[from] serde_json::Error),
    #[error("this is version {0} of the format, but only version {FORMAT_VERSION} can be read")]
    Version(u64),
    #[error("not a policy: {0} is missing or out of range")]
    Invalid(String),
}

/// What a policy is, apart from its weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// What its inputs and actions mean, in its owner's words.
    pub purpose: String,
    pub shape: Shape,
    /// The returns of the first and the last atom. The others lie evenly between.
    pub support: [f32; 2],
}

#[derive(Serialize, Deserialize)]
struct Metadata<Content> {
    version: u64,
    #[serde(flatten)]
    content: Content,
}

/// Says what each action is worth in a state.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub design: Design,
    pub network: Network,
}

impl Design {
    pub(crate) fn atom(&self, position: usize) -> f32 {
        self.support[0] + position as f32 * self.spacing()
    }

    pub(crate) fn spacing(&self) -> f32 {
        (self.support[1] - self.support[0]) / (self.shape.atoms - 1) as f32
    }

    /// By state and action, the expected return.
    pub(crate) fn values(&self, weights: &Weights, states: &[f32]) -> Vec<f32> {
        let mut logits = Chosen::logits(&self.shape, weights, states);
        let mean = |logits: &mut [f32]| {
            softmax(logits);
            let chances = logits.iter().zip(0_u16..);
            let position: f32 = chances.map(|(chance, at)| chance * f32::from(at)).sum();
            self.support[0] + position * self.spacing()
        };
        logits.chunks_mut(self.shape.atoms).map(mean).collect()
    }
}

/// Turns logits into chances.
pub fn softmax(logits: &mut [f32]) {
    let most = logits.iter().copied().fold(f32::MIN, f32::max);
    logits.iter_mut().for_each(|one| *one = (*one - most).exp());
    let total: f32 = logits.iter().sum();
    logits.iter_mut().for_each(|one| *one /= total);
}

/// The position of the greatest value.
pub fn greedy(values: &[f32]) -> usize {
    let positions = 0..values.len();
    (positions.max_by(|&one, &other| values[one].total_cmp(&values[other]))).unwrap_or_default()
}

impl Policy {
    /// One that knows nothing yet.
    pub fn new(design: Design, seed: u64) -> Self {
        let network = Network::new(&design.shape, &mut StdRng::seed_from_u64(seed));
        Policy { design, network }
    }

    /// By action, the expected return, without noise.
    pub fn values(&self, state: &[f32]) -> Vec<f32> {
        self.design.values(&self.network.means, state)
    }

    /// The same under a draw of the noise, which is how Rainbow explores.
    pub fn noisy_values(&self, state: &[f32], seed: u64) -> Vec<f32> {
        let noise = self.design.shape.noise(&mut StdRng::seed_from_u64(seed));
        self.design.values(&self.network.weights(&noise), state)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors = Vec::new();
        for (part, weights) in [
            ("mean", &self.network.means),
            ("spread", &self.network.spreads),
        ] {
            let layers = LAYERS.iter().zip(weights).zip(self.design.shape.matrices());
            tensors.extend(layers.map(|((layer, values), size)| {
                let bytes: Vec<u8> = values.iter().flat_map(|one| one.to_le_bytes()).collect();
                (format!("{layer}.{part}"), size, bytes)
            }));
        }
        let views = tensors.iter().map(|(name, size, bytes)| {
            let view = TensorView::new(Dtype::F32, size.to_vec(), bytes);
            (name, view.expect("the weights fit the shape"))
        });
        let metadata = serde_json::json!(Metadata {
            version: FORMAT_VERSION,
            content: &self.design,
        });
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), metadata.to_string())]);
        safetensors::serialize(views, Some(metadata)).expect("the header is small")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, PolicyError> {
        let invalid = |what: &str| PolicyError::Invalid(what.to_owned());
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let text = header
            .metadata()
            .as_ref()
            .and_then(|it| it.get(METADATA_KEY));
        let text = text.ok_or_else(|| invalid("its metadata"))?;
        let Metadata::<serde_json::Value> { version, content } = serde_json::from_str(text)?;
        if version != FORMAT_VERSION {
            return Err(PolicyError::Version(version));
        }
        let design: Design = serde_json::from_value(content)?;
        let (shape, [low, high]) = (design.shape, design.support);
        let sizes = [shape.inputs, shape.hidden, shape.actions, shape.atoms / 2];
        let is_moderate = |value: &f32| value.abs() <= MAX_MAGNITUDE;
        if !sizes.iter().all(|size| (1..MAX_SIZE / 2).contains(size)) {
            return Err(invalid("its shape"));
        } else if low >= high || !design.support.iter().all(is_moderate) {
            return Err(invalid("its support"));
        }
        let tensors = SafeTensors::deserialize(bytes)?;
        let read = |part: &str| {
            let mut weights = Weights::default();
            for ((values, layer), size) in weights.iter_mut().zip(LAYERS).zip(shape.matrices()) {
                let name = format!("{layer}.{part}");
                let view = tensors.tensor(&name)?;
                let words = view.data().as_chunks().0.iter();
                *values = words.map(|&word| f32::from_le_bytes(word)).collect();
                let fits = view.dtype() == Dtype::F32 && view.shape() == size;
                if !fits || !values.iter().all(is_moderate) {
                    return Err(invalid(&name));
                }
            }
            Ok(weights)
        };
        let (means, spreads) = (read("mean")?, read("spread")?);
        let network = Network { means, spreads };
        Ok(Policy { design, network })
    }
}
