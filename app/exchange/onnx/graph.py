"""An ONNX graph under construction, in which each operator returns the name of its result."""

from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

ML = "ai.onnx.ml"
# Version 5 of the ML domain is the first whose trees add up in float64 and split by sets.
_OPSETS = [helper.make_opsetid("", 21), helper.make_opsetid(ML, 5)]
_IR_VERSION = 10


class Graph:
    def __init__(self, name: str) -> None:
        self.proto = onnx.ModelProto(
            ir_version=_IR_VERSION, opset_import=_OPSETS, producer_name="stumpwise"
        )
        self.proto.graph.name = name
        self._taken: set[str] = set()
        self._numbers = count()

    def input(self, name: str, dtype: DTypeLike, width: int) -> str:
        declared = self._declare(name, dtype, width)
        self.proto.graph.input.append(declared)
        return str(declared.name)

    def output(self, name: str, value: str, dtype: DTypeLike, width: int | None = None) -> None:
        declared = self._declare(name, dtype, width)
        self.proto.graph.output.append(declared)
        self.proto.graph.node.append(helper.make_node("Identity", [value], [declared.name]))

    def apply(self, operator: str, *inputs: object, domain: str = "", **attributes: Any) -> str:
        """An input that is not a name becomes a constant."""
        return self.apply_for(1, operator, *inputs, domain=domain, **attributes)[0]

    def apply_for(
        self, n_results: int, operator: str, *inputs: object, domain: str = "", **attributes: Any
    ) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        results = [self._new_name() for _ in range(n_results)]
        node = self.proto.graph.node.add(
            op_type=operator, input=names, output=results, domain=domain
        )
        for name, value in attributes.items():
            if isinstance(value, list) and isinstance(value[0], int):
                # make_attribute would look at each of millions of numbers in Python.
                node.attribute.add(name=name, type=onnx.AttributeProto.INTS, ints=value)
            else:
                plain = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
                node.attribute.append(helper.make_attribute(name, plain))
        return results

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self.apply("Cast", value, to=_element_type(dtype))

    def _constant(self, value: object) -> str:
        name = self._new_name()
        self.proto.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _declare(self, name: str, dtype: DTypeLike, width: int | None) -> onnx.ValueInfoProto:
        shape: list[str | int] = ["rows"] if width is None else ["rows", width]
        return helper.make_tensor_value_info(self._claim(name), _element_type(dtype), shape)

    def _new_name(self) -> str:
        return self._claim(f"/{next(self._numbers)}")

    def _claim(self, name: str) -> str:
        """Inputs, outputs and inner values share one namespace, where no name may be empty."""
        while not name or name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
