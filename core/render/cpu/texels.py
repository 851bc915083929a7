"""A bilinear look-up of three channels at once. A vectorised loop would gather twelve times, which is far slower."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_TEXEL = ir.VectorType(ir.FloatType(), 3)


@intrinsic
def blend(_: Any, *given: Any) -> Any:
    """`blend(out, place, table, corners, right, down)` fills three floats of `out`, from `place` on.

    `corners` are where four texels begin in `table`, row by row. `right` and `down` are the fractions between them.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds, values = signature.args[0], [builder.extract_value(values[0], each) for each in range(6)]
        out, table = (context.make_array(kinds[each])(context, builder, values[each]).data for each in (0, 2))

        def texel(array: Any, place: Any) -> Any:
            return builder.bitcast(builder.gep(array, [place]), _TEXEL.as_pointer())

        def lerp(first: Any, second: Any, share: Any) -> Any:
            shares = ir.Constant(_TEXEL, None)
            for lane in range(_TEXEL.count):
                shares = builder.insert_element(shares, share, ir.IntType(32)(lane))
            change = builder.fmul(builder.fsub(second, first), shares, flags=["contract"])
            return builder.fadd(first, change, flags=["contract"])

        a, b, c, d = (builder.load(texel(table, builder.extract_value(values[3], each)), align=4) for each in range(4))
        builder.store(lerp(lerp(a, b, values[4]), lerp(c, d, values[4]), values[5]), texel(out, values[1]), align=4)

    return types.void(types.StarArgTuple(given)), generate
