"""What every API of the server works with."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from keras_transformer.serving.access import Access
from keras_transformer.serving.limits import Arrivals
from keras_transformer.serving.metrics import Metrics
from keras_transformer.serving.models import Models, Served
from keras_transformer.serving.request_queue import RequestQueue


class Service:
    def __init__(self, models: Models, access: Access) -> None:
        self.models = models
        self.access = access
        self.arrivals = Arrivals()
        self.metrics = metrics = Metrics()
        self.queue = RequestQueue(metrics)  # One for all the models, as they share the cores.
        metrics.version.set_function(lambda: models.default.versions.current.number)
        metrics.broken_versions.set_function(
            lambda: sum(len(each.versions.broken) for each in models.all)
        )
        for each in models.all:
            self._report_version(each)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ExitStack() as watchers:
            for each in self.models.all:
                watchers.enter_context(each.versions.watching())
            async with self.queue.running():
                yield

    def _report_version(self, served: Served) -> None:
        gauge = self.metrics.versions.labels(served.name)
        gauge.set_function(lambda: served.versions.current.number)
