"""A real llama-server, with a model that calls tools and is small enough for any test machine.

`uv run python -m tests.support.llama` serves it on port 8080, until Ctrl-C.
"""

import asyncio
import json
import struct
import subprocess
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from uuid import uuid4

import gguf
import httpx2
import numpy as np
from huggingface_hub import cached_assets_path

from memory.embeddings.download import fetch_model
from tests.support.programs import free_port, need

MODEL = "ibm-granite/granite-4.0-350m"
_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "model.safetensors"]


@asynccontextmanager
async def llama_server(port=None):
    """Yields the base URL."""
    port = port or free_port()
    command = [need("llama-server"), "-m", await asyncio.to_thread(_gguf_file), "--host", "127.0.0.1", "--port", port]
    command += ["--alias", "granite", "--jinja", "-c", 4096, "-np", 1, "--temp", 0, "--poll", 0]
    server = await asyncio.create_subprocess_exec(
        *map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        async with asyncio.timeout(120), httpx2.AsyncClient(base_url=f"http://127.0.0.1:{port}") as client:
            while not await _healthy(client):
                assert server.returncode is None, "llama-server stopped"
                await asyncio.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        if server.returncode is None:
            server.kill()
        await server.wait()


async def _healthy(client):
    try:
        return (await client.get("/health")).is_success
    except httpx2.TransportError:
        return False


def _gguf_file():
    """The hub has this model as safetensors, so it is converted once and kept beside the hub's cache."""
    path = cached_assets_path("sameline", "tests") / "granite-4.0-350m.gguf"
    if not path.exists():
        draft = path.with_name(uuid4().hex)
        _convert(fetch_model(MODEL, _FILES), draft)
        draft.replace(path)
    return path


def _convert(folder: Path, path: Path):
    config = json.loads((folder / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "granite")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    added = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(tokens)
    writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    for name, weights in _as_llama(_bfloat16_tensors(folder / "model.safetensors")):
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring rows, not the two halves of a head
            weights = weights[np.arange(len(weights)).reshape(count, 2, -1).transpose(0, 2, 1).ravel()]
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _as_llama(tensors):
    """Granite keeps a layer's gate and up projections in one matrix."""
    for name, weights in tensors:
        if "shared_mlp.input_linear" in name:
            for part, half in zip(("gate_proj", "up_proj"), np.split(weights, 2), strict=True):
                yield name.replace("shared_mlp.input_linear", f"mlp.{part}"), half
        else:
            yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def _bfloat16_tensors(path):
    """numpy has no bfloat16, which is the top half of a float32."""
    data = np.memmap(path, np.uint8, "r")
    body = 8 + struct.unpack("<Q", data[:8])[0]
    for name, entry in json.loads(data[8:body].tobytes()).items():
        if name != "__metadata__":
            start, end = entry["data_offsets"]
            halves = np.asarray(data[body + start : body + end]).view(np.uint16)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


async def _serve():
    async with llama_server(8080) as url:
        print(f"SAMELINE_LLM_BASE_URL={url}\nSAMELINE_LLM_MODEL=granite", flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve())
