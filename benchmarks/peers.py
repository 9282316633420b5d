"""The peers, as an entrant would write them. Each trains on the posts and folds of a run, and prints its figures."""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path

import numpy as np

from hasoc_kit.runs.run import Run
from hasoc_kit.scoring import metrics

SENTENCE_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def words(text):
    return re.findall(r"\w+|[^\w\s]", text.lower())


def scikit_learn(texts, options):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union

    def fit(posts, labels):
        features = make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        )
        regression = LogisticRegression(C=4, class_weight="balanced", max_iter=1000)
        return make_pipeline(features, regression).fit(posts, labels).predict

    return fit


def supervised_fasttext(texts, options):
    import fasttext

    def fit(posts, labels):
        with tempfile.TemporaryDirectory() as folder:
            lines = (f"__label__{label} {' '.join(words(post))}\n" for post, label in zip(posts, labels, strict=True))
            (path := Path(folder, "train.txt")).write_text("".join(lines), encoding="utf-8")
            settings = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "minn": 3, "maxn": 5, "dim": 50, "bucket": 200_000}
            model = fasttext.train_supervised(str(path), thread=10, verbose=0, **settings)  # fewer skip initialising
        return lambda new: [int(best[9:]) for (best,) in model.predict([" ".join(words(post)) for post in new])[0]]

    return fit


def plain_loop(texts, options):
    """Multi-Topk at the paper's sizes: frozen 300-d vectors, 2 blocks of 10 heads of 30, posts padded to 64."""
    import torch
    from gensim.models import FastText
    from torch import nn

    vectors = FastText(list(map(words, texts)), vector_size=300, sg=1, min_count=1, bucket=100_000).wv
    table = torch.cat([torch.zeros(1, 300), torch.tensor(vectors.vectors)])

    def encode(posts):
        rows = [[vectors.key_to_index.get(word, -1) + 1 for word in words(post)][:64] for post in posts]
        return torch.tensor([row + [0] * (64 - len(row)) for row in rows], device=options.device)

    class Network(nn.Module):
        def __init__(self, classes):
            super().__init__()
            self.embed = nn.Embedding.from_pretrained(table)
            self.blocks = nn.ModuleList(nn.Linear(300, 900, bias=False) for _ in range(2))
            self.out = nn.Sequential(nn.Linear(3 * 600, 128), nn.Tanh(), nn.Linear(128, classes))

        def forward(self, ids):
            outputs = []
            for block in self.blocks:
                query, key, value = block(self.embed(ids)).view(len(ids), 64, 3, 10, 30).permute(2, 0, 3, 1, 4)
                scores = (query @ key.transpose(-1, -2) / 30**0.5).masked_fill((ids == 0)[:, None, None], -1e9)
                scores = scores.masked_fill(scores < scores.topk(3).values[..., -1:], -1e9)
                outputs.append((scores.softmax(-1) @ value).transpose(1, 2).flatten(2))
            return self.out(torch.cat(outputs, -1).topk(3, dim=1).values.flatten(1))

    def fit(posts, labels):
        network, ids = Network(labels.max() + 1).to(options.device), encode(posts)
        optimiser, gold = torch.optim.Adam(network.parameters(), 1e-3), torch.tensor(labels, device=options.device)
        for _ in range(5):
            for batch in torch.randperm(len(ids)).split(16):
                optimiser.zero_grad()
                nn.functional.cross_entropy(network(ids[batch]), gold[batch]).backward()
                optimiser.step()
        return torch.no_grad()(lambda new: torch.cat([network(b).argmax(1) for b in encode(new).split(64)]).tolist())

    torch.manual_seed(0)
    return fit


def trainer(texts, options):
    """The transformers Trainer: 3 epochs, batches of 16, dynamic padding, bfloat16 on a GPU. Then its pipeline."""
    import transformers as hf

    bert = "gbert" in options.encoder  # its configuration does not name its type
    tokenizer = (hf.BertTokenizer if bert else hf.AutoTokenizer).from_pretrained(options.encoder)
    kind, on_cpu = (
        hf.BertForSequenceClassification if bert else hf.AutoModelForSequenceClassification,
        options.device == "cpu",
    )

    def fit(posts, labels):
        hf.set_seed(0)
        model = kind.from_pretrained(options.encoder, num_labels=int(labels.max()) + 1)
        rows = [
            {**tokenizer(post, truncation=True, max_length=128), "labels": int(label)}
            for post, label in zip(posts, labels, strict=True)
        ]
        with tempfile.TemporaryDirectory() as folder:
            settings = {"num_train_epochs": 3, "per_device_train_batch_size": 16, "learning_rate": 3e-5}
            arguments = hf.TrainingArguments(folder, save_strategy="no", use_cpu=on_cpu, bf16=not on_cpu, **settings)
            hf.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer).train()
        pipeline = hf.pipeline("text-classification", model=model, tokenizer=tokenizer, device=options.device)
        return lambda new: [
            int(each["label"][6:]) for each in pipeline(new, batch_size=32, truncation=True, max_length=128)
        ]

    return fit


def setfit(texts, options):
    """SetFit on a small multilingual encoder: 200 contrastive steps of 16 pairs, then its classifier on all posts."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    def fit(posts, labels):
        model = SetFitModel.from_pretrained(SENTENCE_ENCODER, device=options.device)
        with tempfile.TemporaryDirectory() as folder:
            arguments = TrainingArguments(folder, batch_size=16, max_steps=200, save_strategy="no", report_to="none")
            Trainer(model, arguments, Dataset.from_dict({"text": posts, "label": labels})).train()
        return lambda new: model.predict(new, as_numpy=True)

    return fit


PEERS = {
    "scikit-learn": scikit_learn,
    "fasttext": supervised_fasttext,
    "plain-loop": plain_loop,
    "setfit": setfit,
    "trainer": trainer,
}

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("peer", choices=PEERS)
    arguments.add_argument("run", type=Path)
    arguments.add_argument("--folds", type=int, help="Only the first so many.")
    arguments.add_argument("--encoder")
    arguments.add_argument("--device", default="cpu")
    options = arguments.parse_args()
    run = Run.open(options.run)
    texts, folds = np.array(run.oof_posts().texts, object), run.arrays["folds"][run.posts]
    fit, matrices, predicting = PEERS[options.peer](texts, options), [], 0
    for fold in range(options.folds or run.record.folds):
        predict = fit(texts[folds != fold].tolist(), run.gold[folds != fold])
        began = time.perf_counter()
        labels = predict(texts[folds == fold].tolist())
        predicting = predicting or 1000 * (time.perf_counter() - began) / len(labels)
        matrices.append(metrics.confusion(run.gold[folds == fold], labels, len(run.labels)))
    whole, first = (float(metrics.macro_f1(matrix)) for matrix in (sum(matrices), matrices[0]))
    print(json.dumps({"macro_f1": whole, "first_fold": first, "seconds_1000": predicting}))
