"""Getting any Whisper model as a CTranslate2 folder, with no need of PyTorch."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from memory.embeddings.download import fetch_model
from memory.errors import SetupError

CHECKPOINT_FILES = ["generation_config.json", "tokenizer.json", "preprocessor_config.json", "model.safetensors"]

Weights = Mapping[str, NDArray[Any]]


def whisper_folder(name: str) -> Path:
    """`name` is a hub name or a folder, of a CTranslate2 build or of a Transformers checkpoint.

    A checkpoint is converted once, to 8 bits, and kept beside the hub's cache. This blocks.
    """
    try:
        config = json.loads((fetch_model(name, ["config.json"]) / "config.json").read_text())
        if "suppress_ids" in config:
            return fetch_model(name, ["model.bin", "tokenizer.json", _vocabulary_file(name)])
        if config.get("model_type") != "whisper":
            raise SetupError(f"{name} is not a Whisper model. Set SAMELINE_WHISPER_MODEL to one.")
        return _converted(fetch_model(name, CHECKPOINT_FILES), config)
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(f"The Whisper model {name} could not be read ({error!r}). Fetch it again.") from error


def _vocabulary_file(name: str) -> str:
    """Builds differ in which of the two they carry. Cached files are tried first, so that a restart asks nobody."""
    if Path(name).expanduser().is_dir():
        return "vocabulary.txt" if (Path(name).expanduser() / "vocabulary.txt").exists() else "vocabulary.json"
    cached = fetch_model(name, ["config.json"])
    if (cached / "vocabulary.json").exists():
        return "vocabulary.json"
    try:
        fetch_model(name, ["vocabulary.txt"])
    except SetupError:
        return "vocabulary.json"
    return "vocabulary.txt"


def _converted(checkpoint: Path, config: Mapping[str, Any]) -> Path:
    weights = (checkpoint / "model.safetensors").resolve()
    version = f"{weights}:{weights.stat().st_size}:{weights.stat().st_mtime_ns}"
    cache = cached_assets_path("sameline", "whisper", "int8")
    folder = cache / hashlib.sha256(version.encode()).hexdigest()[:16]
    if folder.is_dir():
        return folder
    # Built aside and renamed, so that a start that is killed, or a second one, never sees half a model.
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        built = Path(scratch) / "model"
        built.mkdir()
        _convert(checkpoint, config, built)
        try:
            built.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    return folder


def _convert(checkpoint: Path, config: Mapping[str, Any], folder: Path) -> None:
    stored = load_file(checkpoint / "model.safetensors")
    weights = {key.removeprefix("model."): value.astype(np.float32) for key, value in stored.items()}
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill_stack(spec.encoder, weights, "encoder")
    _fill_stack(spec.decoder, weights, "decoder")
    _fill_linear(spec.encoder.conv1, weights, "encoder.conv1")
    _fill_linear(spec.encoder.conv2, weights, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    generation = json.loads((checkpoint / "generation_config.json").read_text())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())

    ids = Tokenizer.from_file(str(checkpoint / "tokenizer.json")).get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)
    tokens += [f"<|{step * 0.02:.2f}|>" for step in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))
    for file in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(checkpoint / file, folder / file)


def _fill_stack(stack: Any, weights: Weights, name: str) -> None:
    stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, weights, f"{name}.layer_norm")
    for index, layer in enumerate(stack.layer):
        at = f"{name}.layers.{index}"
        _fill_attention(layer.self_attention, weights, f"{at}.self_attn", ["qkv"])
        if name == "decoder":
            _fill_attention(layer.attention, weights, f"{at}.encoder_attn", ["q", "kv"])
        _fill_linear(layer.ffn.linear_0, weights, f"{at}.fc1")
        _fill_linear(layer.ffn.linear_1, weights, f"{at}.fc2")
        _fill_norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")


def _fill_attention(attention: Any, weights: Weights, name: str, fused: list[str]) -> None:
    """CTranslate2 fuses the projections that read the same input. Whisper's keys have no bias."""
    no_bias = np.zeros_like(weights[f"{name}.q_proj.bias"])
    for linear, parts in zip(attention.linear, fused, strict=False):
        linear.weight = np.concatenate([weights[f"{name}.{part}_proj.weight"] for part in parts])
        linear.bias = np.concatenate([weights.get(f"{name}.{part}_proj.bias", no_bias) for part in parts])
    _fill_linear(attention.linear[-1], weights, f"{name}.out_proj")
    _fill_norm(attention.layer_norm, weights, f"{name}_layer_norm")


def _fill_linear(linear: Any, weights: Weights, name: str) -> None:
    linear.weight, linear.bias = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _fill_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
