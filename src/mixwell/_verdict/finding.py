"""One thing that is wrong with a fit."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """What is wrong, where, and what to try.

    Attributes
    ----------
    code : str
        A stable name for programs, such as "divergences".
    severity : {"fail", "warn"}
    message : str
        What was found. Chains are numbered from 1.
    advice : str
        What to try next.
    variables : tuple of str
        Every variable concerned, worst first.
    """

    code: str
    severity: Literal["fail", "warn"]
    message: str
    advice: str
    variables: tuple[str, ...] = ()
