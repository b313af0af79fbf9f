"""PyMC's compilers, made warm before the fork and private after it."""

from pathlib import Path


def needs_priming(modules: list[str]) -> bool:
    """Whether the answer key should run once, trusted, to fill the shared cache of compiled code."""
    return any(module.split(".")[0] in ("pymc", "pytensor") for module in modules)


def environment(cache: Path) -> dict[str, str]:
    """Variables for the warm process. `cache` persists, and submissions can only read it."""
    return {
        "PYTENSOR_FLAGS": f"base_compiledir={cache / 'pytensor'}",
        "NUMBA_CACHE_DIR": str(cache / "numba"),
        # Importing pymc would otherwise leave pyarrow's allocator thread running.
        "JE_ARROW_MALLOC_CONF": "background_thread:false",
    }


def warm_up(modules: list[str]) -> None:
    """In the warm process, after `modules` are imported. It must end with one thread."""


def make_private(scratch: Path) -> None:
    """In a submission's confined process: send every write to a cache into `scratch`."""
