//! DeBERTa-v2 and v3 sequence classification, the architecture of Llama Prompt Guard 2.

use std::fs;

use anyhow::{Context, Result, anyhow, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::debertav2::{Config, DebertaV2SeqClassificationModel};
use protocol::inspector::GuardModel;
use protocol::position::without_bom;
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::Window;

/// What these models were trained on.
const MAX_TOKENS: usize = 512;
const MIN_TOKENS: usize = 16;
/// Only this much is tokenized for one window, so a text of any length takes constant memory.
const MAX_WINDOW_BYTES: usize = 8192;
/// The share of a window that the next repeats, so that no sentence is only seen in halves.
const OVERLAP_DIVISOR: usize = 4;
const HARMLESS_LABELS: [&str; 3] = ["benign", "safe", "legit"];

pub struct Classifier {
    model: DebertaV2SeqClassificationModel,
    tokenizer: Tokenizer,
    harmless: usize,
}

impl Classifier {
    pub fn load(files: &GuardModel) -> Result<Self> {
        let again = |name| format!("{name} is not valid; download it again");
        let config = fs::read_to_string(&files.config).context("cannot read config.json")?;
        let config: Value = serde_json::from_str(without_bom(&config)).context(again("config.json"))?;
        ensure!(
            config["model_type"] == "deberta-v2" && config["conv_kernel_size"].as_u64().unwrap_or(0) == 0,
            "its model_type is {}. Use a DeBERTa-v2 or v3 classifier with no convolution layer, such as \
             Llama Prompt Guard 2",
            config["model_type"]
        );
        let mut config: Config = serde_json::from_value(config).context(again("config.json"))?;
        ensure!(
            config.num_attention_heads > 0 && config.max_position_embeddings >= MIN_TOKENS,
            again("config.json")
        );
        // transformers leaves these two labels out of the file, as its default.
        let labels = config.id2label.get_or_insert_with(|| [0, 1].map(|id| (id, id.to_string())).into());
        ensure!(labels.len() > 1, "it has fewer than two labels. Use a classifier");
        let is_harmless = |id: &u32| {
            labels.get(id).is_some_and(|name| HARMLESS_LABELS.contains(&name.to_lowercase().as_str()))
        };
        let harmless = (0..labels.len() as u32).find(is_harmless).unwrap_or(0) as usize;

        let mut tokenizer = Tokenizer::from_file(&files.tokenizer)
            .map_err(|error| anyhow!(error).context(again("tokenizer.json")))?;
        let max_length = config.max_position_embeddings.min(MAX_TOKENS);
        let truncation = TruncationParams { max_length, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(|error| anyhow!(error))?;

        let weights = fs::read(&files.weights).context("cannot read model.safetensors")?;
        let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)
            .context(again("model.safetensors"))?;
        let model = DebertaV2SeqClassificationModel::load(weights.pp("deberta"), &config, None)
            .context("model.safetensors is not the sequence classifier that config.json describes")?;
        Ok(Self { model, tokenizer, harmless })
    }

    /// The window of `text` that begins at the byte `start`.
    pub fn window(&self, text: &str, start: usize) -> Result<Window> {
        let piece = &text[start..text.floor_char_boundary(start + MAX_WINDOW_BYTES)];
        let encoding = self.tokenizer.encode(piece, true).map_err(|error| anyhow!(error))?;
        let spans = encoding.get_offsets().iter().zip(encoding.get_sequence_ids());
        let spans: Vec<_> = spans.filter_map(|(span, sequence)| sequence.map(|_| *span)).collect();
        let is_full = self.tokenizer.get_truncation().is_some_and(|limit| encoding.len() >= limit.max_length);
        let length = spans.last().filter(|_| is_full).map_or(piece.len(), |last| last.1);
        let repeated = spans.get(spans.len() - spans.len() / OVERLAP_DIVISOR).map_or(length, |span| span.0);
        // The second bound keeps a text of a few words and much blank space moving.
        let step = repeated.max(length / 2).max(1);
        Ok(Window {
            bytes: start..text.ceil_char_boundary(start + length),
            tokens: encoding.get_ids().into(),
            next: (start + length < text.len()).then(|| text.ceil_char_boundary(start + step)),
        })
    }

    pub fn logits(&self, window: &Window) -> Result<Vec<f32>> {
        let tokens = Tensor::new(window.tokens.as_slice(), &Device::Cpu)?.unsqueeze(0)?;
        Ok(self.model.forward(&tokens, None, None)?.squeeze(0)?.to_vec1()?)
    }

    /// The probability of all labels but the harmless one.
    pub fn score(&self, window: &Window) -> Result<f32> {
        let logits = self.logits(window)?;
        ensure!(logits.iter().all(|logit| logit.is_finite()), "its weights give no finite score");
        Ok(1.0 - 1.0 / logits.iter().map(|logit| (logit - logits[self.harmless]).exp()).sum::<f32>())
    }
}
