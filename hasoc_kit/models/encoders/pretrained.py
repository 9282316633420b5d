"""Loads a Hugging Face model and its tokenizer, by name or from a folder. No remote code or kernel is run."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from hasoc_kit.util.errors import HasocError, listing


@dataclass(frozen=True)
class Pretrained:
    model: Any
    """A classifier, if the checkpoint is one, else the bare encoder. Either way `base_model` is the encoder."""
    tokenizer: Any
    revision: str | None
    """The hub's commit; None for a folder."""

    @property
    def is_classifier(self) -> bool:
        return self.model.base_model is not self.model

    def checksums(self) -> dict[str, str]:
        """Of the encoder's weights, and of a classifier's with its head. The same however they were saved."""
        encoder = (value for name, value in self.model.base_model.named_parameters() if "pooler" not in name)
        classifier = {"classifier_checksum": _checksum(self.model.parameters())} if self.is_classifier else {}
        return {"checksum": _checksum(encoder)} | classifier

    def save(self, folder: Path, dtype: torch.dtype) -> None:
        weights = {name: value.to("cpu", dtype) for name, value in self.model.state_dict().items()}
        self.model.save_pretrained(folder, state_dict=weights)
        self.tokenizer.save_pretrained(folder)


def load_pretrained(name: str, revision: str | None, *, dtype: torch.dtype, fused_attention: bool) -> Pretrained:
    """The weights may still be mapped from their file."""
    import transformers
    from transformers.utils import cached_file

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        folder = Path(cached_file(name, "config.json", revision=revision)).parent
        revision = None if Path(name).is_dir() else folder.name
        config = _config(folder)
        source = {"revision": revision, "config": config, "trust_remote_code": False}
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
        classifies = any(each.endswith("ForSequenceClassification") for each in config.architectures or ())
        loader = transformers.AutoModelForSequenceClassification if classifies else transformers.AutoModel
        model, report = loader.from_pretrained(
            name,
            dtype=dtype,
            attn_implementation="sdpa" if fused_attention and _has_sdpa(config) else "eager",
            use_kernels=False,
            ignore_mismatched_sizes=True,  # they are refused below, by name
            output_loading_info=True,
            **source,
        )
    except Exception as error:  # the hub, the file formats and each architecture all raise their own
        cause = str(error).strip().partition("\n")[0]
        raise HasocError(
            f"The encoder {name} could not be loaded ({type(error).__name__}: {cause}). Check its name and the "
            "connection to the Hugging Face hub, or pass a folder that holds the model and its tokenizer with "
            "--encoder DIR."
        ) from None
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise HasocError(f"The encoder {name} has no fast tokenizer. Add its tokenizer.json, or choose another.")
    if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
        raise HasocError(f"{name} is a {config.model_type} model, no text encoder. Choose one such as BERT or RoBERTa.")
    # A bare encoder's pooler is never read, and many checkpoints lack it.
    absent = [key for key in report["missing_keys"] if classifies or "pooler" not in key]
    if random := sorted([*absent, *(key for key, *_ in report["mismatched_keys"])]):
        raise HasocError(
            f"The weights of {name} do not match its config.json: {len(random)} are missing or have another shape, "
            f"and would be random ({listing(random, 3)}). Save the model again with save_pretrained, or choose another."
        )
    if getattr(model.config, "pad_token_id", None) is None:
        model.config.pad_token_id = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
    return Pretrained(model.eval().requires_grad_(False), tokenizer, revision)


def _config(folder: Path) -> Any:
    import transformers
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

    settings, _ = transformers.PretrainedConfig.get_config_dict(folder)
    # Old checkpoints, such as deepset/gbert-base, name only their architecture.
    kinds = {architecture: kind for kind, architecture in MODEL_FOR_MASKED_LM_MAPPING_NAMES.items()}
    kind = settings.get("model_type") or kinds.get(settings.get("architectures", [""])[0])
    config = transformers.CONFIG_MAPPING[kind].from_dict(settings)
    config.use_cache = False  # a decoder would keep its keys and values
    return config


def _has_sdpa(config: Any) -> bool:
    """Whether the architecture can use torch's own fused attention. Left open, a config may name a hub kernel."""
    import transformers

    return bool(transformers.MODEL_MAPPING[type(config)]._supports_sdpa)


def _checksum(weights: Iterable[torch.Tensor]) -> str:
    """Of a sample of each tensor, at bfloat16 precision."""
    sha = hashlib.sha256()
    for value in weights:
        sample = value.detach().flatten()[:: max(1, value.numel() // 4096)]
        sha.update(sample.bfloat16().float().numpy().tobytes())
    return sha.hexdigest()[:16]
