"""How long a tuned kernel takes for an operator, for traces, `model` and `predict` alike."""
