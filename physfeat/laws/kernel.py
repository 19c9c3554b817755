"""A formula recorded once as numpy calls, and replayed on a few buffers that stay in the cache."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from physfeat.laws.evaluate import Array

# Powers that have a quicker function of their own.
_POWERS = {0.5: np.sqrt, 2.0: np.square}


class _Call(NamedTuple):
    function: np.ufunc
    operands: tuple[int | float, ...]  # a number, or as an integer the place of an earlier value


class _Recorded(NDArrayOperatorsMixin):
    """Stands for an array, and notes what is done to it. A repeated call is noted once."""

    def __init__(self, values: dict[Any, int], origin: str | _Call) -> None:
        # The text of a call tells 1 from 1.0, which compare equal.
        self._values, self.place = values, values.setdefault((origin, repr(origin)), len(values))

    def __array_ufunc__(self, function: np.ufunc, _: str, *inputs: Any) -> "_Recorded":
        operands = tuple(x.place if isinstance(x, _Recorded) else float(x) for x in inputs)
        numbers = [x for x in operands if isinstance(x, float)]
        if function is np.multiply and numbers == [1]:
            return self
        if function is np.power and self is inputs[0] and numbers and numbers[0] in _POWERS:
            function, operands = _POWERS[numbers[0]], operands[:1]
        return _Recorded(self._values, _Call(function, operands))


class Kernel:
    """The arithmetic of a function of named arrays, with the same rounding."""

    def __init__(self, function: Callable[[Mapping[str, Any]], Any], names: Iterable[str]) -> None:
        values: dict[Any, int] = {}
        self._names = list(names)
        with np.errstate(all="ignore"):  # what depends on no array is computed here
            result = function({name: _Recorded(values, name) for name in self._names})
        calls = [origin for origin, _ in values][len(self._names) :]
        if not isinstance(result, _Recorded):
            calls = [_Call(np.positive, (float(result),))]
        elif not calls or result.place != len(values) - 1:
            calls.append(_Call(np.positive, (result.place,)))
        # Registers hold the inputs, the output and the buffers, of which each is soon used again.
        output = len(self._names)
        last_use = {x: i for i, call in enumerate(calls) for x in call.operands if type(x) is int}
        registers, free, self._buffers = list(range(output)), list[int](), 0
        self._steps: list[tuple[_Call, int]] = []
        for i, (ufunc, operands) in enumerate(calls):
            places = {x for x in operands if type(x) is int}
            free += [registers[x] for x in places if x >= output and last_use[x] == i]
            self._buffers += not free
            registers.append(free.pop() if free else output + self._buffers)
            call = _Call(ufunc, tuple(registers[x] if type(x) is int else x for x in operands))
            self._steps.append((call, output if i == len(calls) - 1 else registers[-1]))

    def __call__(self, table: Mapping[str, Array], out: Array | None = None) -> Array:
        """The function of each row."""
        out = np.empty(len(next(iter(table.values())))) if out is None else out
        held = [*(table[name] for name in self._names), out, *np.empty((self._buffers, len(out)))]
        for (function, operands), result in self._steps:
            function(*[held[x] if type(x) is int else x for x in operands], out=held[result])
        return out
