"""One finding on whether a session can be trusted."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class SessionCheck:
    topic: str
    passed: bool | None
    """`None` where there was nothing to measure."""
    text: str
    flag: str
    """A word or two for a failure, in a list of observers."""
    _: KW_ONLY
    section: str | None = None
    """The title of the report's section that it concerns."""
    advice: str | None = None
    """A command that puts it right."""
    unusable: bool = False
    """Whether the failure leaves no result to be believed."""
    conditions: tuple[str, ...] = ()
    """The conditions whose results a failure puts in doubt."""
