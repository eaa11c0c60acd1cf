"""From logits to text: the cache, search, sampling, rules on logits, and the Translator's graph."""
