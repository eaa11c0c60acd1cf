"""How a loss or a metric learns which id its model pads with."""


class SkipsPadding:
    pad_id: int

    def skip(self, pad_id: int | None) -> None:
        """None leaves the choice to the model."""
        self.pad_id, self._is_chosen = pad_id or 0, pad_id is not None

    def follow_model(self, pad_id: int) -> None:
        """A model's `compile` calls this."""
        if not self._is_chosen:
            self.pad_id = pad_id
