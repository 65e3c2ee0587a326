"""Source-only: the target never passes through the network in training."""

from collections.abc import Iterator

from mldan.methods.base import Method, Update
from mldan.methods.source_only_settings import Settings
from mldan.train.clock import Clock
from mldan.train.feed import Feed


class SourceOnly(Method[Settings]):
    def step(self, feed: Feed, clock: Clock) -> Iterator[Update]:
        yield self.source_update(feed)
