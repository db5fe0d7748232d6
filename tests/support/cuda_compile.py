"""Compile the CUDA kernels for an H100, which needs no GPU, and print the assembly."""

from types import SimpleNamespace

from numba import cuda, from_dtype, types
from numba.cuda import dispatcher

from simulation.engines import cuda_kernel
from simulation.engines.network import flatten
from tests.support.circuits import micro_setup


def arrays(kind, *dimensions):
    return [types.Array(kind, ndim, "C") for ndim in dimensions]


network = flatten(micro_setup().cortex)
f32, i32, i64 = types.float32, types.int32, types.int64
lists = [*arrays(i32, 2), *arrays(i64, 4), *arrays(i32, 2)]
signatures = {
    cuda_kernel.deliver: [*arrays(types.uint32, 1), *arrays(types.uint8, 1), *lists, *[i64] * 4],
    cuda_kernel.step_cells: [
        *arrays(from_dtype(network.populations.dtype), 1),
        *arrays(f32, 2),
        *arrays(from_dtype(network.projections.dtype), 1),
        *(*arrays(i64, 1), *arrays(types.uint64, 1), *arrays(f32, 3), *arrays(i64, 2)),
        *(*arrays(f32, 3), *lists, *arrays(i64, 2), *arrays(i32, 1), *arrays(f32, 4, 3)),
        *[i64] * 5,
    ],
    cuda_kernel.step_opsins: [*arrays(f32, 2, 1, 4, 5), *arrays(i32, 2, 3), *arrays(f32, 4)],
}
# Numba asks the current device which architecture to compile device functions for.
dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
for kernel, signature in signatures.items():
    print(cuda.compile_ptx(kernel.py_func, tuple(signature), cc=(9, 0))[0])
