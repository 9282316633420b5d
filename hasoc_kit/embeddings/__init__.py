"""fastText word vectors: trained on the task's posts or read from a pretrained file, and small enough to keep."""

from hasoc_kit.embeddings.build import Built, Coverage, build_vectors
from hasoc_kit.embeddings.vectors import Vectors

__all__ = ["Built", "Coverage", "Vectors", "build_vectors"]
