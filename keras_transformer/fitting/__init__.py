"""What `model.fit` does with a batch: the base class that gives every model its train step."""
