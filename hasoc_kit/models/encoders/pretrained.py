"""Loads a Hugging Face encoder and its tokenizer, by name or from a folder. No remote code is run."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from hasoc_kit.util.errors import HasocError


@dataclass(frozen=True)
class Pretrained:
    model: Any
    tokenizer: Any
    revision: str | None
    """The hub's commit; None for a folder."""
    checksum: str
    """Of the weights at bfloat16 precision, so it is the same however they were saved."""

    def save(self, folder: Path, dtype: torch.dtype) -> None:
        weights = {name: value.to("cpu", dtype) for name, value in self.model.state_dict().items()}
        self.model.save_pretrained(folder, state_dict=weights)
        self.tokenizer.save_pretrained(folder)


def load_pretrained(name: str, revision: str | None, *, dtype: torch.dtype, fused_attention: bool) -> Pretrained:
    import transformers
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES
    from transformers.utils import cached_file

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        folder = Path(cached_file(name, "config.json", revision=revision)).parent
        revision = None if Path(name).is_dir() else folder.name
        settings, _ = transformers.PretrainedConfig.get_config_dict(folder)
        # Old checkpoints, such as deepset/gbert-base, name only their architecture.
        kinds = {architecture: kind for kind, architecture in MODEL_FOR_MASKED_LM_MAPPING_NAMES.items()}
        kind = settings.get("model_type") or kinds.get(settings.get("architectures", [""])[0])
        config = transformers.CONFIG_MAPPING[kind].from_dict(settings)
        source = {"revision": revision, "config": config, "trust_remote_code": False}
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
        attention = None if fused_attention else "eager"
        model = transformers.AutoModel.from_pretrained(name, dtype=dtype, attn_implementation=attention, **source)
    except Exception as error:  # the hub, the file formats and each architecture all raise their own
        cause = str(error).strip().partition("\n")[0]
        raise HasocError(
            f"The encoder {name} could not be loaded ({type(error).__name__}: {cause}). Check its name and the "
            "connection to the Hugging Face hub, or pass a folder that holds the model and its tokenizer with "
            "--encoder DIR."
        ) from None
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise HasocError(f"The encoder {name} has no fast tokenizer. Add its tokenizer.json, or choose another.")
    if config.is_encoder_decoder:
        raise HasocError(f"{name} is an encoder-decoder model ({kind}). Choose an encoder, such as BERT or RoBERTa.")
    if getattr(model, "pooler", None) is not None:
        model.pooler = None if kind != "albert" else model.pooler  # unused, and random where the checkpoint lacks it
    model.eval().requires_grad_(False)
    return Pretrained(model, tokenizer, revision, _checksum(model))


def _checksum(model: nn.Module) -> str:
    sha = hashlib.sha256()
    for name, value in model.named_parameters():
        if "pooler" not in name:
            sample = value.detach().flatten()[:: max(1, value.numel() // 4096)]
            sha.update(sample.bfloat16().float().numpy().tobytes())
    return sha.hexdigest()[:16]
