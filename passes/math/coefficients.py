#!/usr/bin/env python3
"""Derives the constants and polynomials of the math rules with mpmath, and writes their files."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp  # type: ignore[import-untyped,import-not-found,unused-ignore]

Real = Any
Function = Callable[[Real], Real]

SOURCES = Path(__file__).parent / "src"
HEADER = "Written by passes/math/coefficients.py."
PRECISION = {"f32": 24, "f64": 53}
NODES = 96


@dataclass
class Fit:
    """A polynomial for `exact`. Its error times `weight` is the final result's relative error."""

    name: str
    formula: str
    exact: Function
    weight: Function
    low: float
    high: float


def rounded(value: Real, ty: str) -> float:
    return (
        float(struct.unpack("f", struct.pack("f", float(value)))[0])
        if ty == "f32"
        else float(value)
    )


def literal(value: float) -> str:
    digits, _, exponent = repr(value).partition("e")
    return (digits if "." in digits else f"{digits}.0") + (f"e{int(exponent)}" if exponent else "")


def solve(fit: Fit, bits: float) -> list[Real]:
    """The coefficients of the lowest degree that is good to so many bits, from the constant up.

    Weighted least squares at Chebyshev nodes is within a small factor of the best. Each power is
    made orthogonal to those before it, so a higher degree only adds a term.
    """
    middle, radius = (mp.mpf(fit.high) + fit.low) / 2, (mp.mpf(fit.high) - fit.low) / 2
    nodes = [middle + radius * mp.cospi((index + mp.mpf(0.5)) / NODES) for index in range(NODES)]
    column = [fit.weight(node) for node in nodes]
    residual = [weight * fit.exact(node) for weight, node in zip(column, nodes, strict=True)]
    basis: list[tuple[list[Real], list[Real]]] = []
    total: list[Real] = []

    def subtract(left: list[Real], factor: Real, right: list[Real]) -> list[Real]:
        return [it - factor * right[at] if at < len(right) else it for at, it in enumerate(left)]

    while max(map(abs, residual)) > mp.mpf(2) ** -bits:
        values, powers = column, [mp.zero] * len(basis) + [mp.one]
        for known, its_powers in basis:
            share = mp.fdot(values, known) / mp.fdot(known, known)
            values, powers = subtract(values, share, known), subtract(powers, share, its_powers)
        basis.append((values, powers))
        share = mp.fdot(residual, values) / mp.fdot(values, values)
        residual, total = (
            subtract(residual, share, values),
            subtract([*total, mp.zero], -share, powers),
        )
        column = [it * node for it, node in zip(column, nodes, strict=True)]
    return total


def polynomial(fit: Fit, ty: str, bits: float) -> Iterator[str]:
    *rest, top = [literal(rounded(it, ty)) for it in solve(fit, bits)]
    yield f"/// {fit.formula}, from {fit.low} to {fit.high}."
    yield f"def {fit.name}_polynomial_{ty}(v) = {{"
    *lines, last = [
        f"math.fma(v, {'p' if at else top}, {it})" for at, it in enumerate(reversed(rest))
    ]
    yield from (f"    let p = {line};" for line in lines)
    yield from (f"    {last}", "}")


def odd(name: str, function: Function, high: float) -> Fit:
    def exact(square: Real) -> Real:
        return (function(mp.sqrt(square)) / mp.sqrt(square) - 1) / square

    formula = f"({name}(x) - x) / x^3 for v = x^2"
    return Fit(name, formula, exact, lambda square: square / (1 + square * exact(square)), 0, high)


def log_series(square: Real) -> Real:
    return 2 * (mp.atanh(mp.sqrt(square)) / mp.sqrt(square) - 1) / square


def fits(ty: str) -> Iterator[Fit]:
    yield Fit("exp", "(exp(v) - 1 - v) / v^2", lambda v: (mp.expm1(v) - v) / v**2, abs, -0.35, 0.35)
    yield Fit("log", "(2 atanh(x) - 2x) / x^3 for v = x^2", log_series, lambda v: v / 2, 0, 0.0295)
    yield odd("sin", mp.sin, 0.64)
    formula = "(cos(x) - 1 + x^2 / 2) / x^4 for v = x^2"
    yield Fit(
        "cos",
        formula,
        lambda v: (mp.cos(mp.sqrt(v)) - 1 + v / 2) / v**2,
        lambda v: 1.5 * v**2,
        0,
        0.64,
    )
    yield odd("tan", mp.tan, 0.64)
    yield odd("asin", mp.asin, 0.25)
    yield odd("atan", mp.atan, 1)
    yield odd("sinh", mp.sinh, 1)
    yield odd("tanh", mp.tanh, 0.390625)
    yield Fit(
        "erf",
        "erf(x) / x - 1 for v = x^2",
        lambda v: mp.erf(mp.sqrt(v)) / mp.sqrt(v) - 1,
        lambda _: 1.2,
        0,
        1,
    )

    # Where erfc hardly counts beside 1, its logarithm must be good enough for that to stay so.
    least = mp.mpf(2) ** (4 - PRECISION[ty])
    last = 3 if ty == "f32" else 5
    yield Fit(
        "erf_tail",
        "log(erfc(1 + v))",
        lambda v: mp.log(mp.erfc(1 + v)),
        lambda v: mp.erfc(1 + v) + least,
        0,
        last,
    )

    def scaled_erfc(v: Real) -> Real:
        u = (v + 1) / 2
        x = 3 * u / (1 - u)
        return ((1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1) / u

    formula = "((1 + 2x) exp(x^2) erfc(x) - 1) / u for u = x / (x + 3) and v = 2u - 1"
    yield Fit(
        "erfc", formula, scaled_erfc, lambda v: (v + 1) / 2, -1, 0.58 if ty == "f32" else 0.81
    )


def constants(ty: str) -> Iterator[str]:
    """Each as a sum of floats, the first of which is the nearest."""
    numbers = [
        ("ln2", mp.ln2, 2),
        ("log2_e", 1 / mp.ln2, 2),
        ("log10_2", mp.log10(2), 2),
        ("log10_e", 1 / mp.ln10, 2),
        ("half_pi", mp.pi / 2, 3),
        ("two_over_pi", 2 / mp.pi, 1),
    ]
    for name, rest, count in numbers + [("two_thirds", mp.mpf(2) / 3, 2)] * (ty == "f64"):
        for suffix in ["", "_low", "_lowest"][:count]:
            part = rounded(rest, ty)
            yield f"def {name}{suffix}_{ty}() = const<{ty}> {literal(part)}"
            rest -= part


def rules() -> Iterator[str]:
    yield f"// {HEADER}"
    for ty, precision in PRECISION.items():
        yield from ("", *constants(ty), "")
        for fit in fits(ty):
            yield from polynomial(fit, ty, precision + 1.5)
    yield from ("", "// For powers, whose exponents magnify the error of a logarithm.")
    fit = Fit("log2", "log2(1 + v) / v", lambda v: mp.log(1 + v, 2) / v, lambda _: 1, -0.293, 0.415)
    yield from polynomial(fit, "f64", 33)
    formula = "(2 atanh(x) - 2x - 2x^3 / 3) / x^5 for v = x^2"
    fit = Fit(
        "long_log",
        formula,
        lambda v: (log_series(v) - mp.mpf(2) / 3) / v,
        lambda v: v**2 / 2,
        0,
        0.0295,
    )
    yield from polynomial(fit, "f64", 66)


def table() -> Iterator[str]:
    count = 19
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * count))
    yield from (
        f"//! {HEADER}",
        "",
        "/// The bits of 2 / π after the point, the most significant first.",
    )
    yield f"pub(crate) const TWO_OVER_PI: [u64; {count}] = ["
    yield from (f"    {bits >> 64 * at & (1 << 64) - 1:#018x}," for at in reversed(range(count)))
    yield "];"


def main() -> None:
    mp.prec = 256
    for name, lines in [("rules/coefficients.loom", rules()), ("two_over_pi.rs", table())]:
        (SOURCES / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main()
