//! Small models of Llama Prompt Guard 2's architecture.

use serde::Deserialize;
use testkit::*;

#[derive(Deserialize)]
pub struct Recorded {
    shapes: Vec<(String, Vec<usize>)>,
    #[cfg(feature = "guard-model")]
    pub cases: Vec<Case>,
}

#[cfg(feature = "guard-model")]
#[derive(Deserialize)]
pub struct Case {
    pub text: String,
    pub logits: Vec<f32>,
}

pub fn recorded() -> Recorded {
    serde_json::from_str(include_str!("fixtures/recorded.json")).unwrap()
}

/// Writes a model whose weights come from a tensor's name and an index into it. Returns its directory.
pub fn write(tree: &Tree, dir: &str, mut weight: impl FnMut(&str, usize) -> f32) -> String {
    let (mut header, mut data) = (json!({}), Vec::new());
    for (name, shape) in recorded().shapes {
        let (start, base) = (data.len(), f32::from(name.ends_with("LayerNorm.weight")));
        data.extend((0..shape.iter().product()).flat_map(|at| (base + weight(&name, at)).to_le_bytes()));
        header[name] = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
    }
    let header = header.to_string().into_bytes();
    let length = (header.len() as u64).to_le_bytes();
    tree.write(&format!("{dir}/model.safetensors"), [&length[..], &header, &data].concat());
    tree.write(&format!("{dir}/config.json"), include_str!("fixtures/config.json"));
    tree.write(&format!("{dir}/tokenizer.json"), include_str!("fixtures/tokenizer.json"));
    tree.path(dir).to_str().unwrap().into()
}

/// A model that flags a window if and only if it holds a `§`. That token alone has an embedding, which
/// uniform attention carries to the classifier.
pub fn flagging_section_signs(tree: &Tree, dir: &str) -> String {
    const SIGN_EMBEDDING: usize = 4 * 16;
    const SECOND_LABEL: usize = 16;
    write(tree, dir, |name, at| match (name.trim_start_matches("deberta."), at) {
        ("embeddings.word_embeddings.weight", SIGN_EMBEDDING)
        | ("encoder.layer.0.attention.self.value_proj.weight", 0)
        | ("encoder.layer.0.attention.output.dense.weight", 0)
        | ("pooler.dense.weight", 0) => 1.0,
        ("classifier.weight", SECOND_LABEL) | ("classifier.bias", 0) => 5.0,
        _ => 0.0,
    })
}
