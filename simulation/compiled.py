"""How this package uses Numba."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable

# Reassociation is left out, so that sums keep their order whatever the vector width.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"nnan", "ninf", "nsz", "arcp", "contract"},
}
_SUMMING = _OPTIONS | {"fastmath": _OPTIONS["fastmath"] | {"reassoc"}}


def _cache_folder() -> str:
    # Numba checks only a kernel's own file, and would run stale code after a change to a
    # function that the kernel imports. The folder is therefore named after all our sources.
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return str(platformdirs.user_cache_path("optoscribe") / digest.hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def _compiled[F: Callable[..., Any]](function: F, options: dict[str, Any]) -> F:
    settings: Any = numba.config
    previous, settings.CACHE_DIR = settings.CACHE_DIR, _CACHE_FOLDER
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **options)(function))
    finally:
        settings.CACHE_DIR = previous


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    return _compiled(function, _OPTIONS)


def summing_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose sums are vectorised. Their rounding then depends on the processor."""
    return _compiled(function, _SUMMING)


def summing_helper[F: Callable[..., Any]](function: F) -> F:
    return register_jitable(_nrt=False, **_SUMMING)(function)


def helper[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call a function that allocates nothing. It stays callable from Python."""
    return register_jitable(_nrt=False, **_OPTIONS)(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Like `helper`, for scalar code that must dissolve into a vectorised loop."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, index), generate


#: `prefetch(array, index)` asks for a cache line. An index past the end is harmless.
prefetch = cast(Callable[[Any, int], None], intrinsic(_prefetch))
