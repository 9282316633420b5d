"""Randomly initialised encoders, each with its family's kind of tokenizer."""

import torch
import transformers

FAMILIES = {
    "bert": "BertTokenizer",
    "roberta": "RobertaTokenizer",
    "xlm-roberta": "XLMRobertaTokenizer",
    "electra": "BertTokenizer",
    "deberta": "DebertaTokenizer",
    "deberta-v2": "DebertaV2Tokenizer",
    "xlnet": "XLNetTokenizer",
    "distilbert": "BertTokenizer",
    "albert": "AlbertTokenizer",
    "gpt2": "GPT2Tokenizer",
}


def save_encoder(folder, family, texts, width, classifier=False):
    tokenizer = getattr(transformers, FAMILIES[family])().train_new_from_iterator(texts, 700, show_progress=False)
    sizes = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    if family == "xlnet":
        sizes |= {"d_model": width, "n_layer": 4, "n_head": 2, "d_inner": 2 * width}
    else:
        sizes |= {"hidden_size": width, "num_hidden_layers": 4, "num_attention_heads": 2}
        sizes |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 2 * width}
    if family.startswith("deberta"):
        sizes |= {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_biased_input": False}
    if family in ("electra", "albert"):
        sizes["embedding_size"] = width // 2
    torch.manual_seed(0)
    kind = transformers.AutoModelForSequenceClassification if classifier else transformers.AutoModel
    kind.from_config(transformers.AutoConfig.for_model(family, **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
