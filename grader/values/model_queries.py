"""What `expect.model` asks of a PyMC model, in that model's own process. Nothing here is compiled.

Variables are known by name alone, whether random or deterministic, so the parameterisation is free.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

OBSERVED = ""  # stands for all the observed variables, end to end
MOST_COMPARED = 24  # entries of one variable
_ROWS_AT_ONCE = 2000
Arrays = dict[str, np.ndarray]


def outline(model: Any, names: list[str]) -> dict[str, Any]:
    """The shape and labels of those of `names` that it has, and its data. Or else its flat priors."""
    import pymc as pm

    known = {each.name: each for each in model.unobserved_RVs}
    found = [name for name in names or [each.name for each in model.free_RVs] if name in known]
    flat = (pm.Flat.rv_type, pm.HalfFlat.rv_type)
    if improper := [each.name for each in model.free_RVs if isinstance(each.owner.op, flat)]:
        return {"improper": improper}
    observed = _compiled([], [model.rvs_to_values[each] for each in model.observed_RVs], seed=0)()
    return {
        "shapes": dict(zip(found, _shapes([known[name] for name in found]), strict=True)),
        "labels": {
            name: [model.coords.get(dim) for dim in model.named_vars_to_dims.get(name, ())] for name in found
        },
        "data": np.concatenate([[], *map(np.ravel, observed)]),
        "observed": [each.name for each in model.observed_RVs],
        "has_likelihood": bool(model.observed_RVs or model.potentials),
    }


def structure(model: Any, names: list[str]) -> dict[str, Any]:
    """`names` in generations, each of which depends only on those before it, and what lies between them.

    `shared` are unnamed variables behind two generations, and `latent` those right behind the data.
    """
    depth = dict.fromkeys(names, 0)
    behind = {name: _ancestors([_node(model, name)]) for name in names}
    for name in sorted(names, key=lambda name: len(behind[name])):
        parents = (other for other in names if _node(model, other) in behind[name] - {_node(model, name)})
        depth[name] = 1 + max((depth[other] for other in parents), default=-1)
    generations = [[name for name in names if depth[name] == level] for level in sorted(set(depth.values()))]
    earlier: list[Any] = []
    seen: set[str] = set()
    shared: set[str] = set()
    for nodes in [
        *([_node(model, name) for name in each] for each in generations),
        model.observed_RVs + model.potentials,
    ]:
        reached = _ancestors(nodes, earlier) - set(earlier)
        unnamed = {each.name for each in model.free_RVs if each in reached}
        shared |= seen & unnamed
        seen |= unnamed
        earlier += nodes
    return {"generations": generations, "shared": sorted(shared), "latent": sorted(unnamed)}


def draw(model: Any, names: list[str], count: int, seed: int) -> Arrays:
    """From the prior."""
    return dict(zip(names, _Simulator(model, names, [], seed).run([], count), strict=True))


def ranks(model: Any, own: Arrays, given: Arrays, seed: int) -> list[Arrays]:
    """Where each of `own` lies among this model's draws from the same `given`; and the same for a new draw.

    The two have one distribution if `own` came from this model.
    """
    simulator = _Simulator(model, list(own), list(given), seed)
    count, rivals = len(next(iter(own.values()))), 7 if simulator.is_batched else 2
    conditions = [
        array.reshape(count, *shape) for array, shape in zip(given.values(), simulator.shapes, strict=True)
    ]

    def again() -> list[np.ndarray]:
        return [compared(array) for array in simulator.run(conditions, count)]

    results = []
    for values in ([compared(array) for array in own.values()], again()):
        places = [np.zeros(array.shape, np.int8) for array in values]
        for _ in range(rivals):
            for place, value, rival in zip(places, values, again(), strict=True):
                place += np.where(
                    np.isclose(value, rival, rtol=1e-6, atol=0), 0, np.where(value > rival, 1, -1)
                )
        results.append(dict(zip(own, places, strict=True)))
    return results


def compared(draws: np.ndarray) -> np.ndarray:
    """A row for each draw, of all its entries or of some that are evenly spread."""
    rows = draws.reshape(len(draws), -1).astype(float)
    return rows[:, np.linspace(0, rows.shape[1] - 1, min(rows.shape[1], MOST_COMPARED)).astype(int)]


def explore(model: Any, names: list[str], count: int, seed: int) -> tuple[Arrays, np.ndarray]:
    """Points near the prior's centre, where nothing overflows, and the log-likelihood at each."""
    rng = np.random.default_rng(seed)
    centre = model.initial_point(random_seed=seed)
    outputs = [*model.replace_rvs_by_values([model[name] for name in names]), model.datalogp]
    evaluate = _compiled(model.value_vars, outputs, seed, simplified=True)
    discrete = [each.name for each in model.free_RVs if not each.dtype.startswith("float")]
    drawn = draw(model, discrete, count, seed) if discrete else {}
    rows = []
    for row in range(count):
        reach = 10 ** rng.uniform(-3, 0.5)
        point = [
            drawn[each.name][row]
            if each.name in drawn
            else (centre[each.name] + reach * rng.normal(size=centre[each.name].shape)).astype(each.dtype)
            for each in model.value_vars
        ]
        rows.append([np.array(value) for value in evaluate(*point)])
    *values, totals = map(np.array, zip(*rows, strict=True))
    return dict(zip(names, values, strict=True)), totals


def likelihood(model: Any, points: Arrays) -> np.ndarray:
    """The log-likelihood at each of `points`, which must decide it."""
    import pymc as pm
    import pytensor.tensor as pt
    from pytensor.graph.replace import clone_replace

    nodes = [_node(model, name) for name in points]
    inputs = [node.type() for node in nodes]
    terms = clone_replace(model.observed_RVs + model.potentials, dict(zip(nodes, inputs, strict=True)))
    for place, observed in enumerate(model.observed_RVs):
        terms[place] = pm.logp(terms[place], model.rvs_to_values[observed], warn_rvs=False)
    evaluate = _compiled(inputs, [pt.add(0, *(term.sum() for term in terms))], seed=0, simplified=True)
    return np.array(
        [
            evaluate(*(np.asarray(value, node.dtype) for value, node in zip(point, nodes, strict=True)))[0]
            for point in zip(*points.values(), strict=True)
        ]
    )


def _node(model: Any, name: str) -> Any:
    """`pm.Deterministic` names a copy, and later code may use either."""
    import pytensor.tensor as pt

    if name == OBSERVED:
        return pt.concatenate([each.ravel().astype(float) for each in model.observed_RVs])
    return model[name].owner.inputs[0] if model[name] in model.deterministics else model[name]


def _shapes(nodes: list[Any]) -> list[tuple[int, ...]]:
    shapes = [node.type.shape for node in nodes]
    if any(None in shape for shape in shapes):
        shapes = _compiled([], [node.shape for node in nodes], seed=0, simplified=True)()
    return [tuple(map(int, shape)) for shape in shapes]


def _ancestors(nodes: list[Any], blockers: list[Any] | None = None) -> set[Any]:
    from pytensor.graph.traversal import ancestors

    return set(ancestors(nodes, blockers))


def _compiled(
    inputs: list[Any], outputs: list[Any], seed: int, simplified: bool = False
) -> Callable[..., Any]:
    from pymc.pytensorf import compile
    from pytensor.compile.mode import get_mode

    mode = get_mode("FAST_COMPILE")
    mode = mode.including("canonicalize", "stabilize", "ShapeOpt") if simplified else mode
    return compile(inputs, outputs, random_seed=seed, mode=mode, on_unused_input="ignore")


class _Simulator:
    """Draws `names` given values for `given`: many rows at once where PyTensor can, and else one by one."""

    def __init__(self, model: Any, names: list[str], given: list[str], seed: int) -> None:
        from pytensor.graph.replace import clone_replace

        self.names = names
        outputs, nodes = ([_node(model, name) for name in each] for each in (names, given))
        self.shapes = _shapes(nodes)
        self.types = [node.dtype for node in nodes]
        try:
            self.function, self.is_batched = _compiled(*_batched(outputs, nodes), seed), True
        except (NotImplementedError, ValueError, TypeError):
            inputs = [node.type() for node in nodes]
            outputs = clone_replace(outputs, dict(zip(nodes, inputs, strict=True)))
            self.function, self.is_batched = _compiled(inputs, outputs, seed), False

    def run(self, conditions: list[np.ndarray], count: int) -> list[np.ndarray]:
        conditions = [each.astype(kind) for each, kind in zip(conditions, self.types, strict=True)]
        parts = []
        for start in range(0, count, _ROWS_AT_ONCE):
            rows = range(start, min(count, start + _ROWS_AT_ONCE))
            if self.is_batched:
                arrays = self.function(len(rows), *(each[start : rows.stop] for each in conditions))
            else:
                singles = [
                    list(map(np.array, self.function(*(each[row, ...] for each in conditions))))
                    for row in rows
                ]
                arrays = map(np.array, zip(*singles, strict=True))
            parts.append(
                [
                    compared(a) if name == OBSERVED else np.array(a)
                    for name, a in zip(self.names, arrays, strict=True)
                ]
            )
        return [np.concatenate(each) for each in zip(*parts, strict=True)]


def _batched(outputs: list[Any], given: list[Any]) -> tuple[list[Any], list[Any]]:
    """The graph with one more axis. Raises unless each of its random variables is drawn anew for each row."""
    import pytensor.tensor as pt
    from pymc.distributions.shape_utils import change_dist_size
    from pytensor.graph.replace import vectorize_graph
    from pytensor.tensor.random.op import RandomVariable, RNGConsumerOp

    def is_random(node: Any) -> bool:
        return bool(
            node.owner and isinstance(node.owner.op, RNGConsumerOp) and isinstance(node, pt.TensorVariable)
        )

    count = pt.lscalar()
    inputs = {node: pt.tensor(dtype=node.dtype, shape=(None, *node.type.shape)) for node in given}
    random = [node for node in _ancestors(outputs, given) if is_random(node) and node not in inputs]
    named = {node for node in random if node.name} | set(given)
    # A root may hold unnamed parts of its own, such as the distribution that it censors.
    roots = [node for node in random if node.name and _ancestors([node]) & named == {node}]
    rest = [
        node for node in _ancestors(outputs, given + roots) if is_random(node) and node not in given + roots
    ]
    if not all(isinstance(node.owner.op, RandomVariable) for node in rest):
        raise NotImplementedError
    replaced = inputs | {root: change_dist_size(root, (count,), expand=True) for root in roots}
    old = outputs + rest
    new: Any = vectorize_graph(old, replaced) if replaced else old
    if any(after.ndim != before.ndim + 1 for before, after in zip(old, new, strict=True)):
        raise NotImplementedError
    return [count, *inputs.values()], list(new[: len(outputs)])
