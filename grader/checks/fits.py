"""Read a sampler's chains out of any container."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np

from grader.checks.alignment import Axis
from grader.checks.answers import Malformed, finite, is_frame, numbers, unlabelled, wrong_type
from grader.values.simple import is_instance

UNNAMED = ""
Sizes = Mapping[str, int | None]  # the variables that are wanted, each with its number of entries if known

_ENTRY = re.compile(r"(.+)\[.*\]")


@dataclass(frozen=True, eq=False)
class Draws:
    """Arrays of shape (chain, draw, ...) by variable name, and how many transitions diverged."""

    variables: dict[str, np.ndarray]
    divergences: int = 0
    axes: dict[str, list[Axis]] = field(default_factory=dict)  # of each variable's entries

    @classmethod
    def of(cls, fit: Any, sizes: Sizes) -> "Draws":
        """Where one side has no names, the entries of all variables are matched by position."""
        draws = _read(fit, sizes)
        if not sizes or not draws.variables or (UNNAMED in draws.variables) == (UNNAMED in sizes):
            return draws
        arrays = draws.flat(list(draws.variables)).values()
        joined = np.concatenate(list(map(np.atleast_3d, arrays)), axis=2)
        widths = [size or 1 for size in sizes.values()]
        if len(sizes) > 1 and joined.shape[2] != sum(widths):
            raise Malformed(f"has the wrong shape: each draw should be {sum(widths)} numbers.")
        parts = np.split(joined, np.cumsum(widths)[:-1], axis=2)
        return cls(dict(zip(sizes, parts, strict=True)), draws.divergences)

    def flat(self, names: list[str]) -> dict[str, np.ndarray]:
        """Floats of shape (chain, draw), or (chain, draw, entry) for a vector or a flattened matrix."""
        variables = {}
        for name in names:
            if name not in self.variables:
                raise Malformed(lacks(name))
            array = finite(self.variables[name].astype(float))
            entries = prod(array.shape[2:])
            variables[name] = array.reshape(array.shape[:2] + ((entries,) if entries != 1 else ()))
        if len({array.shape[:2] for array in variables.values()}) > 1:
            raise Malformed("has the wrong shape: its variables differ in their numbers of chains or draws.")
        return variables

    def arranged_like(self, other: "Draws") -> "Draws":
        variables = dict(self.variables)
        for name in self.axes.keys() & other.axes.keys():
            variables[name] = in_label_order(variables[name], self.axes[name], other.axes[name])
        return replace(self, variables=variables)


def in_label_order(array: np.ndarray, ours: list[Axis], theirs: list[Axis]) -> np.ndarray:
    """The axes describe the last ones of `array`."""
    for place in range(-len(ours), 0) if len(ours) == len(theirs) else ():
        if (order := ours[place].order_like(theirs[place])) is not None:
            array = array.take(order, axis=place)
    return array


def listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def quoted(name: str) -> str:
    return f"`{name}`" if name != UNNAMED else "the sampled quantity"


def lacks(name: str) -> str:
    return f"holds no posterior draws of a variable named `{name}`." if name else "holds no posterior draws."


def is_xarray_fit(value: Any) -> bool:
    return is_instance(value, "arviz.data.inference_data", "InferenceData") or any(
        is_instance(value, "xarray", kind) for kind in ("Dataset", "DataTree")
    )


def _read(fit: Any, sizes: Sizes) -> Draws:
    if is_instance(fit, "xarray", "DataArray") and {"draw", "sample"} & set(fit.dims):
        fit = fit.to_dataset(name=fit.name if fit.name in sizes else UNNAMED)
    if is_xarray_fit(fit):
        return _of_xarray(fit)
    if is_frame(fit):
        return _of_frame(fit, sizes)
    if isinstance(fit, dict):
        return _of_dict(fit, sizes)
    if (
        isinstance(fit, list | tuple)
        and fit
        and all(isinstance(each, dict) or is_frame(each) for each in fit)
    ):
        return _of_runs(fit, sizes)
    if not isinstance(unlabelled(fit), list | tuple | np.ndarray):
        raise wrong_type(fit, "a sampler's draws")
    entries = sum(size or 1 for size in sizes.values()) if any(sizes.values()) else None
    if isinstance(fit, tuple) and not entries:  # as in `return means, spreads`
        entries = len(fit)
    return Draws({UNNAMED: _by_chain(numbers(fit), entries)})


def _of_xarray(fit: Any) -> Draws:
    posterior = getattr(fit, "posterior", fit)
    variables, axes = {}, {}
    for name, array in getattr(posterior, "data_vars", {}).items():
        if "sample" in array.dims:
            array = _unstacked(array)
        if "draw" in array.dims and array.dtype.kind in "biuf":
            array = (array if "chain" in array.dims else array.expand_dims("chain")).transpose(
                "chain", "draw", ...
            )
            variables[str(name)] = array.to_numpy()
            axes[str(name)] = [Axis.of(array.get_index(dim), may_be_automatic=True) for dim in array.dims[2:]]
    diverging = getattr(getattr(fit, "sample_stats", None), "diverging", 0)
    return Draws(variables, int(np.count_nonzero(diverging)), axes)


def _unstacked(array: Any) -> Any:
    """As `az.extract` gives it. A random subset of the draws counts as one chain."""
    index = array.get_index("sample")
    if set(index.names) == {"chain", "draw"} and index.is_unique and prod(index.levshape) == len(index):
        return array.unstack("sample")
    return (
        array.reset_coords(drop=True)
        .drop_vars([*index.names, "sample"], errors="ignore")
        .rename(sample="draw")
    )


def _of_frame(frame: Any, sizes: Sizes) -> Draws:
    frame = frame.reset_index("chain") if "chain" in frame.index.names and "chain" not in frame else frame
    if list(frame.columns).count("chain") == 1 and len(frame):
        return _of_runs(
            [part.drop(columns="chain") for _, part in frame.groupby("chain", dropna=False)], sizes
        )
    if not all(isinstance(name, str) for name in frame.columns):
        return _read(frame.to_numpy(), sizes)
    columns: dict[str, list[np.ndarray]] = {}
    for name, column in frame.select_dtypes(["number", "bool"]).items():
        vector = name not in sizes and _ENTRY.fullmatch(name)
        columns.setdefault(vector[1] if vector else name, []).append(column.to_numpy(float))
    return Draws({name: np.stack(each, axis=-1)[None] for name, each in columns.items() if name != "draw"})


def _of_runs(fits: Any, sizes: Sizes) -> Draws:
    """Separate runs, each of which gives chains."""
    if isinstance(fits[0], dict) and all(isinstance(value, int | float) for value in fits[0].values()):
        return _of_dict(
            {name: [row.get(name) for row in fits] for name in fits[0]}, sizes
        )  # one for each draw
    runs = [_read(each, sizes).variables for each in fits]
    if any(
        {name: a.shape for name, a in run.items()} != {n: a.shape for n, a in runs[0].items()} for run in runs
    ):
        raise Malformed("has the wrong shape: its chains differ in their variables or their lengths.")
    return Draws({name: np.concatenate([run[name] for run in runs]) for name in runs[0]})


def _of_dict(named: dict[Any, Any], sizes: Sizes) -> Draws:
    arrays = {}
    for name, value in named.items():
        try:
            array = value if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" else numbers(value)
        except Malformed:
            continue  # a note, say
        if isinstance(name, str) and array.ndim:
            arrays[name] = array
    ends = {array.shape[-2:] for array in arrays.values()}
    if len(ends) == 1 and all(_may_be_pyjags(array, sizes.get(name)) for name, array in arrays.items()):
        return Draws({name: np.moveaxis(array, (-1, -2), (0, 1)) for name, array in arrays.items()})
    return Draws({name: _by_chain(array, sizes.get(name)) for name, array in arrays.items()})


def _may_be_pyjags(array: np.ndarray, entries: int | None) -> bool:
    """Its arrays are (entry, draw, chain)."""
    return array.ndim >= 3 and entries in (None, prod(array.shape[:-2])) and array.shape[-2] > array.shape[0]


def _by_chain(array: np.ndarray, entries: int | None) -> np.ndarray:
    """The longest axis is the draws'. A short one holds entries if they number that many, or else chains."""
    if array.ndim < 2:
        return array.reshape(1, -1)
    if array.ndim == 2:
        is_tall = array.shape[0] > array.shape[1]
        wide = array.T if is_tall else array
        return wide.T[None] if len(wide) == entries or (entries is None and is_tall) else wide
    if entries == prod(array.shape[1:]) != prod(array.shape[2:]):
        return array[None]
    if array.ndim == 3 and array.shape[1] == entries != array.shape[2]:
        return array.swapaxes(1, 2)
    return array.swapaxes(0, 1) if array.shape[0] > array.shape[1] else array
