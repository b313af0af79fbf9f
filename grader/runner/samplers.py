"""PyMC's compilers, made warm before the fork and private after it.

Compiled code lies in two layers. The shared cache persists, and only trusted code can write it. A
submission reads through to it, and compiles whatever else it needs into its own scratch folder.
"""

import copy
import logging
import os
import sys
import warnings
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

_PYTENSOR_FLAGS = (
    f"cmodule__age_thresh_use={10**10},"  # or after 24 days each submission compiles everything again
    "traceback__limit=0"  # noting where each graph node was made takes a tenth of the compile time
)


def needs_priming(modules: list[str]) -> bool:
    """Whether the answer key should run once, trusted, to fill the shared cache of compiled code."""
    return any(module.split(".")[0] in ("pymc", "pytensor") for module in modules)


def environment(cache: Path) -> dict[str, str]:
    """Variables for the warm process. `cache` persists, and submissions can only read it."""
    return {
        # Quoted, since a comma in the path would end the flag.
        "PYTENSOR_FLAGS": f'base_compiledir="{cache / "pytensor"}",{_PYTENSOR_FLAGS}',
        "NUMBA_CACHE_DIR": str(cache / "numba"),
        # Importing pymc would otherwise leave pyarrow's allocator thread running.
        "JE_ARROW_MALLOC_CONF": "background_thread:false",
    }


def warm_up(modules: list[str]) -> None:
    """In the warm process, after `modules` are imported. It must end with one thread."""
    if not needs_priming(modules) or "pytensor" not in sys.modules:
        return
    from pytensor import config
    from pytensor.link.c.basic import get_module_cache

    # PyTensor 3 would leave these in the temporary folder, and an opening that leaves files is not shared.
    if hasattr(config, "generated_src_dir"):
        config.generated_src_dir = str(config.base_compiledir / "generated")
    get_module_cache()  # reads the shared cache's index, which a child then inherits
    if "pymc" in sys.modules:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # a notebook will report it
            _rehearse(sys.modules["pymc"])


def _rehearse(pm: Any) -> None:
    """A first fit loads the compiler and much else. This model is nobody's answer."""
    logging.disable()
    try:
        with pm.Model():
            pm.Normal("x")
            pm.sample(5, tune=5, chains=1, cores=1, nuts_sampler="pymc", random_seed=0, progressbar=False)
    finally:
        logging.disable(logging.NOTSET)


def make_private(scratch: Path) -> None:
    """In a submission's confined process: send every write to a cache into `scratch`."""
    private = scratch / "home" / ".compiled"
    os.environ.update(environment(private))  # for what is imported later, or in a subprocess
    if "pytensor" in sys.modules:
        _redirect_pytensor(private / "pytensor")
    if "numba" in sys.modules:
        _redirect_numba(private / "numba")


def _redirect_pytensor(folder: Path) -> None:
    from pytensor import config
    from pytensor.link.c import cmodule

    folder.mkdir(parents=True, exist_ok=True)
    for name in ("base_compiledir", "compiledir", "generated_src_dir"):
        if getattr(config, name, None):
            config._config_var_dict[name].val = folder  # PyTensor refuses to assign these after import
    if cache := cmodule._module_cache:
        cache.dirname = folder
        # A known module that is reached by a new key has that key added to its index file.
        for number, known in enumerate(cache.module_hash_to_key_data.values()):
            known.key_pkl = str(folder / f"{number}.pkl")


def _redirect_numba(folder: Path) -> None:
    """Functions that exist already have their cache's place fixed, so the layering is done below them."""
    from numba.core import caching, config

    config.reload_config()
    files: Any = caching.IndexDataCacheFile
    locator: Any = caching._CacheLocator
    load, save = files.load, files.save

    def private(shared: Any) -> Any:
        own = copy.copy(shared)
        own._cache_path = folder / str(zlib.crc32(os.fsencode(shared._cache_path)))
        own._cache_path.mkdir(parents=True, exist_ok=True)
        own._index_path = own._cache_path / shared._index_name
        return own

    files.load = lambda shared, key: load(shared, key) or load(private(shared), key)
    files.save = lambda shared, key, data: save(private(shared), key, data)
    locator.ensure_cache_path = lambda _: None  # it tests that the shared one is writable
