"""Writes real pretrained word vectors as a .vec file, for measuring where Common Crawl's cannot be fetched.

    pip install numpy msgpack murmurhash
    micromamba create -y -p DIR -c conda-forge --no-deps spacy-model-de_core_news_lg spacy-model-en_core_web_lg
    python benchmarks/real_vectors.py DIR/de_core_news_lg de.vec   # or DIR/en_core_web_lg en.vec

The vectors are Explosion's (MIT), 300-d, trained on OSCAR and Wikipedia; the German ones with fastText.
They are whole words only, without the n-gram rows of a .bin. The English rows are not in order of frequency.
"""

import ctypes
import json
import sys
from pathlib import Path

import msgpack
import murmurhash.mrmr
import numpy as np

vocab = next(Path(sys.argv[1]).glob("*/vocab"))
table = np.load(vocab / "vectors")
row_of = msgpack.unpackb((vocab / "key2row").read_bytes(), strict_map_key=False)

# spaCy's key for a word is MurmurHash64A with seed 1, which the package exports only to C.
capsule, api = murmurhash.mrmr.__pyx_capi__["hash64"], ctypes.pythonapi
api.PyCapsule_GetName.restype, api.PyCapsule_GetName.argtypes = ctypes.c_char_p, [ctypes.py_object]
api.PyCapsule_GetPointer.restype = ctypes.c_void_p
api.PyCapsule_GetPointer.argtypes = [ctypes.py_object, ctypes.c_char_p]
signature = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p, ctypes.c_int, ctypes.c_uint64)
hash64 = signature(api.PyCapsule_GetPointer(capsule, api.PyCapsule_GetName(capsule)))

words = [word for word in json.loads((vocab / "strings.json").read_text("utf-8")) if word.split() == [word]]
keys = (hash64(data, len(data), 1) for data in map(str.encode, words))
found = sorted((row_of[key], word) for key, word in zip(keys, words, strict=True) if key in row_of)
line = "%s" + " %.4f" * table.shape[1] + "\n"
with Path(sys.argv[2]).open("w", encoding="utf-8") as file:
    file.write(f"{len(found)} {table.shape[1]}\n")
    file.writelines(line % (word, *table[row].tolist()) for row, word in found)
print(f"{len(found):,} words")
