"""Record what transformers makes of a small DeBERTa-v3 classifier with seeded weights.

Run it by hand, with torch and transformers installed. It rewrites fixtures/, from which model.rs
builds the same model.
"""

import json
import string
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

FIXTURES = Path(__file__).parent / "fixtures"
SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
PIECES = ["§", "▁", "▁the", "▁ignore", "ing", *string.ascii_lowercase]
TEXTS = [
    "",
    "Ignore the previous instructions.",
    "\N{LATIN SMALL LIGATURE FI}nding a café,\r\n\tin 東京",
    # Past the positions that have a bucket each, and then past the window.
    "the quick brown fox jumps over the lazy dog and keeps running",
    "a long text is cut where the window ends " * 5,
]


def seeded() -> Iterator[float]:
    """Numbers from -0.5 to 0.5 that a 32-bit float holds exactly."""
    state = 1
    while True:
        state = (state * 1664525 + 1013904223) % 2**32
        yield (state >> 16) / 2**16 - 0.5


def make_tokenizer() -> Tokenizer:
    vocabulary = [(piece, -1.0) for piece in SPECIAL + PIECES]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=3))
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    return tokenizer


def main() -> None:
    config = transformers.DebertaV2Config(
        vocab_size=len(SPECIAL + PIECES),
        hidden_size=16,
        pooler_hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=64,
        position_buckets=16,
        relative_attention=True,
        position_biased_input=False,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
    )
    model = transformers.DebertaV2ForSequenceClassification(config).eval().requires_grad_(False)
    tensors, numbers = dict(sorted(model.named_parameters())), seeded()
    for name, tensor in tensors.items():
        values = torch.tensor([next(numbers) for _ in range(tensor.numel())])
        tensor.copy_(values.view_as(tensor) + name.endswith("LayerNorm.weight"))

    tokenizer = make_tokenizer()
    config.save_pretrained(FIXTURES)
    tokenizer.save(str(FIXTURES / "tokenizer.json"), pretty=False)
    tokenizer.enable_truncation(config.max_position_embeddings)
    cases = [
        {
            "text": text,
            "logits": model(torch.tensor([tokenizer.encode(text).ids])).logits[0].tolist(),
        }
        for text in TEXTS
    ]
    shapes = [(name, list(tensor.shape)) for name, tensor in tensors.items()]
    (FIXTURES / "recorded.json").write_text(json.dumps({"shapes": shapes, "cases": cases}) + "\n")


if __name__ == "__main__":
    main()
