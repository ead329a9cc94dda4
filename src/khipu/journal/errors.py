"""A refusal, with the code by which the old routes name it."""

from khipu.errors import KhipuError


class JournalError(KhipuError):
    def __init__(self, reason: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.reason, self.details = reason, details
