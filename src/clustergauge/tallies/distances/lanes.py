"""Eight float64 values as one Numba type, so that a kernel can keep its sums in registers.

LLVM maps the type onto whatever vector registers the processor has.
"""

# mypy: disable-error-code="untyped-decorator, misc"

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="clustergauge.lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


@intrinsic
def zeros(typing: Any) -> Any:
    return _LANES(), lambda context, builder, signature, arguments: _VECTOR(None)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Eight values from a contiguous array, starting at a flat index. float32 is widened."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        if signature.args[0].dtype == types.float32:
            singles = builder.bitcast(address, ir.VectorType(ir.FloatType(), WIDTH).as_pointer())
            return builder.fpext(builder.load(singles, align=4), _VECTOR)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _LANES(array, types.intp), generate


@intrinsic
def repeat(typing: Any, array: Any, index: Any) -> Any:
    """The value at a flat index, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, builder.load(_address(context, builder, signature, arguments)))

    return _LANES(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return types.none(array, types.intp, lanes), generate


@intrinsic
def add_squared_diff(typing: Any, so_far: Any, x: Any, y: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        difference = builder.fsub(arguments[1], arguments[2])
        return _call(builder, "fmuladd", difference, difference, arguments[0])

    return _LANES(so_far, x, y), generate


@intrinsic
def add_abs_diff(typing: Any, so_far: Any, x: Any, y: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        difference = builder.fsub(arguments[1], arguments[2])
        return builder.fadd(arguments[0], _call(builder, "fabs", difference))

    return _LANES(so_far, x, y), generate


@intrinsic
def add(typing: Any, x: Any, y: Any) -> Any:
    return _LANES(x, y), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@intrinsic
def add_product(typing: Any, so_far: Any, x: Any, y: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "fmuladd", arguments[1], arguments[2], arguments[0])

    return _LANES(so_far, x, y), generate


@intrinsic
def smaller(typing: Any, x: Any, y: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return _LANES(x, y), generate


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, width = arguments[0], WIDTH
        while width > 1:
            width //= 2
            places = ir.VectorType(ir.IntType(32), width)
            halves = [
                builder.shuffle_vector(values, values, places(list(range(first, first + width))))
                for first in (0, width)
            ]
            values = builder.fadd(*halves)
        return builder.extract_element(values, ir.IntType(32)(0))

    return types.float64(lanes), generate


@intrinsic
def any_below(typing: Any, lanes: Any, bounds: Any, share: Any) -> Any:
    """Whether a lane is below `share` of its bound."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        limits = builder.fmul(arguments[1], _repeated(builder, arguments[2]))
        flags = builder.bitcast(builder.fcmp_ordered("<", arguments[0], limits), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", flags, flags.type(0))

    return types.boolean(lanes, bounds, types.float64), generate


@intrinsic
def root(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "sqrt", arguments[0])

    return _LANES(lanes), generate
