"""Loss, optimisers, schedules, and a whole training run."""

from keras_transformer.training.loss import MaskedAccuracy, MaskedLoss
from keras_transformer.training.muon import Muon
from keras_transformer.training.recipes import recipe
from keras_transformer.training.schedules import PaperSchedule, TrapezoidSchedule

__all__ = ["MaskedAccuracy", "MaskedLoss", "Muon", "PaperSchedule", "TrapezoidSchedule", "recipe"]
