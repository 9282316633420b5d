"""EDAL's attention classifier, on a pretrained encoder or on an LSTM."""
