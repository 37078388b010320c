"""Where compiled libraries find the C interface."""

from pathlib import Path


def get_include() -> str:
    """Find the folder that holds `mixwell.h` and `mixwell.pxd`, to build an extension with.

    They let C, C++ and Cython code compute R-hat, ESS and the like without the GIL.

    Returns
    -------
    str
        The folder to add to the include paths of the compiler and of Cython.

    Examples
    --------
    >>> from pathlib import Path
    >>> Path(get_include(), "mixwell.h").is_file()
    True
    """
    return str(Path(__file__).parents[1] / "_include")
