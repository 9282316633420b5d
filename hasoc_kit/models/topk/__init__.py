"""Multi-Topk self-attention with K-max pooling."""
