use inspector::classifier::Classifier;
use protocol::inspector::GuardModel;
use testkit::*;

use crate::model;

/// With the numbers of `record.py`.
fn seeded() -> Classifier {
    let temp = tempfile::tempdir().unwrap();
    let (tree, mut state) = (Tree(temp.path().into()), 1u32);
    model::write(&tree, ".", |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as f32 / 65536.0 - 0.5
    });
    let [config, tokenizer, weights] =
        ["config.json", "tokenizer.json", "model.safetensors"].map(|name| tree.path(name));
    Classifier::load(&GuardModel { config, tokenizer, weights }).unwrap()
}

#[test]
fn logits_match_those_of_transformers() {
    let classifier = seeded();
    for model::Case { text, logits } in model::recorded().cases {
        let ours = classifier.logits(&classifier.window(&text, 0).unwrap()).unwrap();
        let is_close = ours.iter().zip(&logits).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5);
        assert!(is_close && ours.len() == logits.len(), "{text:?}: {ours:?}, not {logits:?}");
    }
}

#[test]
fn windows_cover_any_text_and_their_number_grows_with_its_length() {
    let (classifier, mut state) = (seeded(), 7u32);
    let (unknown, blank) = ("東".repeat(3000), "\n".repeat(9000));
    let parts = ["the ", "ignore ", "é", "\u{fdfa}", "😀", "\r\n", "[SEP]", "e\u{301}", "\0", "x"];
    for round in 0..30 {
        let mut text = String::new();
        for at in 0..round * 8 {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            text += match (round % 10, at) {
                (3, 5) => &unknown,
                (7, 5) => &blank,
                _ => parts[(state >> 16) as usize % parts.len()],
            };
        }
        let (mut next, mut covered, mut windows) = (Some(0), 0, 0);
        while let Some(start) = next {
            let window = classifier.window(&text, start).unwrap();
            assert!(start <= covered && window.tokens.len() <= 64, "{text:?} at {start}");
            (next, covered, windows) = (window.next, window.bytes.end, windows + 1);
            assert!(windows <= 1 + text.len() / 8, "{text:?}");
        }
        assert_eq!(covered, text.len());
    }
}
