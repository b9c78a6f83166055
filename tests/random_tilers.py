"""Random functions of the exportable subset."""

import random

PREAMBLE = """
import math
from typing import NamedTuple

from optiling import *
from optiling.strategies import aligned_count, big_small, former_tail, power_below, tiles_of

LIMIT = 4096
TABLE = {0: 7, 1: -3, 2: 2**40}
STEPS = (1, -2, 32, 5)


class Span(NamedTuple):
    start: int
    length: int

    @property
    def stop(self):
        return self.start + self.length


@tiling_data
class Answer:
    magnitude: uint64
    is_negative: bool
    real: float64
"""
ENDING = """

def tile(context):
    a, b, c, r, which = context.attrs.values()
    number, real = 0, 0.0
{calls}
    return Tiling(Answer(abs(number), number < 0, real if real == real else 0.5), 0, 1)


attributes = [*(Attr(name, int) for name in "abc"), Attr("r", float), Attr("which", int)]
prototype = Prototype("Probe", inputs=["x"], outputs=["y"], dtypes=["int8"], attrs=attributes)
tilers = impl_op_optiling(prototype).tiling(tile)
"""
# Capitals are holes: an Integer, a Bool, a Float, a Shape, a List, a Variable and a Divisor.
FORMS = {
    "I": """(I + I); (I - I); (I * I); (I // D); (I % D); (I // I); (-I); (~I); (I & I); (I | I)
        (I ^ I); (I << I % 70); (I >> I % 70); (I % 9) ** (I % 30); -(-I // D); abs(I); int(B)
        min(I, I); max(I, I, I); (I if B else I); (I or I); (I and I); (B + I); int(F); round(F)
        math.ceil(F); ceil_div(I, D); align_up(I, D); align_down(I, D); divmod(I, D)[B]
        math.gcd(I, I); math.lcm(I, D); math.isqrt(abs(I)); (I).bit_length(); len(S); sum(L)
        math.prod(S); S[I % 3 - 1]; L[-1]; STEPS[I % 4]; TABLE[I % 3]; TABLE.get(I, V); L.count(I)
        max(S, default=V); min(L, key=lambda e: e % 3); Span(I, I).stop; tiles_of(I, D)[1]
        former_tail(I, D)[2]; big_small(I, D)[0]; power_below(I); aligned_count(I); (I, I)[0]
        sum(e * V for e in S if e > V); next((e for e in L if e > V), V); len(range(V, V, D))""",
    "B": """(I < I); (I == I); (I != I); (I <= I < I); (not I); (B and B); (B or B); (F < F)
        (I >= F); (I in L); (I not in STEPS); (I in range(V, V, 3)); (S == S); (list(S) == L)
        ((I, I) < (I, I)); any(e > V for e in S); all(e % 2 for e in L); bool(S); (B == B)""",
    "F": """(F + F); (F - I); (F * F); (I / D); (F / F); (F // 0.75); (F % -2.5); float(I); abs(F)
        (-F); min(F, F); (F if B else F); math.sqrt(abs(F)); to_float32(F); (F * F + F)""",
    "S": "S[I:]; S[:I]; S[::-1]; S[1::2]; (*S, I); (S + S); ((I,) * (I % 4)); tuple(L)",
    "L": """list(S); sorted(L); [I, I]; [e + V for e in S]; (L + [I])
        [n * e for n, e in enumerate(S)]""",
}
FORMS = {hole: text.replace("\n", ";").split(";") for hole, text in FORMS.items()}
LEAVES = {
    "V": ["a", "b", "c"],
    "I": ["a", "b", "c", "a", "b", "c", "0", "1", "3", "(-7)", "LIMIT"],
    "D": ["2", "7", "(-3)", "32", "(b or 1)", "(c or 5)"],
    "B": ["(a < b)", "(c > 0)", "True"],
    "F": ["r", "r", "0.1", "1e15"],
    "S": ["shape"],
    "L": ["[a, b, c]", "[*shape, c]"],
}
STATEMENTS = [
    *["V = I", "V = I", "V += I", "V //= D", "r = F", "a, b = b, I", "b, c = divmod(I, D)"],
    *["a, c = tiles_of(I, D)", "shape = S", "items.append(I)", "items[I % 2] = I", "V = items[-1]"],
    *["*_, c = L", "if B: return I, F", "if B and B: raise TilingRefused(f'{a} {shape}')"],
    "found = None if B else I\nif found is not None: V = found",
    "if B: late = I\nif B: V = late",
]
LOOPS = [
    "for V in range(I % 5):",
    "for V in S:",
    "for V in STEPS:",
    "for a, b in zip(S, L):",
    "for V in reversed(range(V % 4, 7, 2)):",
    "turns# = 0\nwhile turns# < 4 and B:\n    turns# += 1",
]
NUMBERS = [0, 1, -1, 2, 3, 5, -7, 31, 64, 1000, -4097, 2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def filled(self, form, depth=2):
        words = iter(form.replace("LIMIT", "\0").strip())
        text, out = "".join(words), []
        for at, c in enumerate(text):
            around = text[max(at - 1, 0) : at] + text[at + 1 : at + 2]
            is_hole = c in LEAVES and not any(each.isalpha() for each in around)
            out.append(self.expression(c, depth) if is_hole else c)
        return "".join(out).replace("\0", "LIMIT")

    def expression(self, hole, depth):
        if hole not in FORMS or depth == 0 or self.random.random() < 0.25:
            return self.random.choice(LEAVES[hole])
        return self.filled(self.random.choice(FORMS[hole]), depth - 1)

    def block(self, depth, in_loop):
        for _ in range(self.random.randint(1, 3)):
            roll = self.random.random()
            if depth and roll < 0.25:
                yield self.filled("if B:")
                yield from (f"    {line}" for line in self.block(depth - 1, in_loop))
                yield "else:"
                yield from (f"    {line}" for line in self.block(depth - 1, in_loop))
            elif depth and roll < 0.5:
                yield from (
                    self.filled(self.random.choice(LOOPS), 1).replace("#", str(depth)).split("\n")
                )
                yield from (f"    {line}" for line in self.block(depth - 1, True))
            elif in_loop and roll < 0.65:
                yield self.filled(f"if B: {self.random.choice(['break', 'continue'])}", 1)
            else:
                yield from self.filled(self.random.choice(STATEMENTS)).split("\n")

    def function(self, name):
        ending = self.filled("return I ^ a ^ b ^ c ^ sum(items), F")
        body = ["items = [a, 1]", *self.block(2, False), ending]
        return "\n    ".join([f"\n\ndef {name}(a, b, c, r, shape):", *body]) + "\n"

    def call(self):
        def number():
            return self.random.choice(NUMBERS[: self.random.choice([8, 11, 11, None])])

        attrs = {name: number() for name in "abc"} | {
            "r": self.random.choice([0.0, -2.5, 0.1, 7e9])
        }
        return [
            self.random.choice([0, 1, 2, 3, 40]) for _ in range(self.random.randint(0, 4))
        ], attrs


def module(functions):
    """The text of a tiler that runs the function which its attribute `which` names."""
    calls = "\n".join(
        f"    if which == {at}:\n        number, real = f{at}(a, b, c, r, context.input(0).shape)"
        for at in functions
    )
    return PREAMBLE + "".join(functions.values()) + ENDING.format(calls=calls)
