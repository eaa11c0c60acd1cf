"""Drop-in replacements that give the same results sooner. A reader of the model can skip them."""
