"""Pretrained encoders: loading one, cutting it in two, and caching its frozen part."""
