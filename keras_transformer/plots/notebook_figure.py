"""A matplotlib figure that Jupyter can show without pyplot."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A figure that shows itself when it is the value of a cell.

    pyplot would keep every figure alive until it is closed, look for a display, and show a
    returned figure twice. This one is an ordinary object that pyplot never hears of.
    """

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png")
        return png.getvalue()
