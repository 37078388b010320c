"""Types of the compiled module, in one file per folder of kernels."""

from ._bnn import *  # noqa: F403
from ._classic import *  # noqa: F403
from ._cv import *  # noqa: F403
from ._diagnostics import *  # noqa: F403
from ._discrete import *  # noqa: F403
from ._ecdf import *  # noqa: F403
from ._importance import *  # noqa: F403
from ._io import *  # noqa: F403
from ._monitor import *  # noqa: F403
from ._multivariate import *  # noqa: F403
from ._predict import *  # noqa: F403
from ._verdict import *  # noqa: F403

MAX_DRAWS_PER_VARIABLE: int
c_api: object

def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...
def use_instruction_set(name: str) -> None: ...
