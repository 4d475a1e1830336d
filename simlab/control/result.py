"""What every result has in common."""

from abc import ABC, abstractmethod


class Result(ABC):
    @property
    @abstractmethod
    def summary(self) -> str:
        """The result in whole sentences, as a message that can be translated."""

    def __str__(self) -> str:
        return self.summary
