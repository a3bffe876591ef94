"""Peers for bench/workloads.lua."""

import math

import numpy as np
from harness import peer

HEAT_DURATION, STEPS_PER_ESTIMATE = 2.2, 25

HEAT = """
#include <string.h>

static inline float potential(float u) { return u * (1 + u / 2); }

static float peak(const float *u, long count) {
  float most = u[0];
#pragma omp parallel for simd reduction(max : most) schedule(static)
  for (long i = 0; i < count; i++) most = u[i] > most ? u[i] : most;
  return most;
}

static void step(float *restrict next, const float *restrict u, float dt, long n) {
#pragma omp parallel for schedule(static)
  for (long i = 1; i < n - 1; i++)
#pragma omp simd
    for (long at = i * n + 1; at < (i + 1) * n - 1; at++) {
      const float around =
          potential(u[at - n]) + potential(u[at + n]) + potential(u[at - 1]) + potential(u[at + 1]);
      next[at] = u[at] + dt * (around - 4 * potential(u[at]));
    }
}

void advance(float *u, float *next, const float *start, long n, double duration, long period) {
  memcpy(u, start, n * n * sizeof *u);
  memcpy(next, start, n * n * sizeof *u);
  double stable = 0;
  for (long steps = 0; duration > 0; steps++) {
    if (steps % period == 0) stable = 0.2 / (1 + peak(u, n * n));
    const double dt = stable < duration ? stable : duration;
    step(next, u, dt, n);
    float *const old = u;
    u = next, next = old, duration -= dt;
  }
}"""


def plate(side):
    x = np.linspace(-1, 1, side)
    y = x[:, None]
    ring, spot = abs(np.hypot(x + 0.3, y) - 0.4) < 0.06, np.hypot(x - 0.5, y + 0.4) < 0.12
    return (1 + 4 * ring + 8 * spot).astype(np.float32)


@peer("OpenMP", "workloads/heat/{side}")
def openmp_heat(library, side):
    grids = [library.array(plate(side)) for _ in range(3)]
    advance = library.compile(HEAT).advance
    return library.bind(advance, *grids, side, HEAT_DURATION, STEPS_PER_ESTIMATE)


@peer("NumPy CuPy", "workloads/heat/{side}")
def numpy_heat(library, side):
    xp, start = library.xp, library.array(plate(side))
    potential, change = xp.empty_like(start), xp.empty((side - 2, side - 2), np.float32)

    def advance():
        u, duration, steps = start.copy(), HEAT_DURATION, 0
        while duration > 0:
            if steps % STEPS_PER_ESTIMATE == 0:
                stable = 0.2 / (1 + float(u.max()))
            dt = min(stable, duration)
            xp.multiply(u, 0.5, out=potential)
            xp.add(potential, 1, out=potential)
            xp.multiply(potential, u, out=potential)
            xp.multiply(potential[1:-1, 1:-1], -4, out=change)
            for beside in np.s_[:-2, 1:-1], np.s_[2:, 1:-1], np.s_[1:-1, :-2], np.s_[1:-1, 2:]:
                xp.add(change, potential[beside], out=change)
            u[1:-1, 1:-1] += xp.multiply(change, dt, out=change)
            duration, steps = duration - dt, steps + 1
        return u

    return advance


CUTOFF, DENSITY, DT = 2.5, 0.8, 0.004


@peer("NumPy", "workloads/lennard_jones/{count}")
def scipy_lennard_jones(library, count):
    from scipy.spatial import cKDTree

    box, sites = (count / DENSITY) ** (1 / 3), math.ceil(count ** (1 / 3))
    shift = 4 * (CUTOFF**-12 - CUTOFF**-6)

    # Coordinates lie along the first axis, so that each is contiguous.
    def interact(position):
        tree = cKDTree(position.T, boxsize=box, balanced_tree=False)
        i, j = np.ascontiguousarray(tree.query_pairs(CUTOFF, output_type="ndarray").T)
        single = position.astype(np.float32)
        apart = single.take(i, axis=1) - single.take(j, axis=1)
        apart -= box * np.rint(apart / box)
        inverse2 = 1 / np.einsum("ij,ij->j", apart, apart)
        inverse6 = inverse2 * inverse2 * inverse2
        apart *= 24 * inverse2 * inverse6 * (2 * inverse6 - 1)
        force = [np.bincount(i, push, count) - np.bincount(j, push, count) for push in apart]
        return np.array(force), (4 * inverse6 * (inverse6 - 1) - shift).sum()

    position = (np.indices((sites,) * 3).reshape(3, -1)[:, :count] + 0.5) * box / sites
    velocity = np.random.default_rng(1).standard_normal((3, count))
    force, _ = interact(position)

    def step():
        halfway = velocity + DT / 2 * force
        new_force, energy = interact((position + DT * halfway) % box)
        return halfway + DT / 2 * new_force, energy

    return step


@peer("NumPy CuPy", "workloads/radial_integration/{side}")
def numpy_radial_integration(library, side):
    """Gathers the good pixels ring by ring and sums the runs, or counts with weights on a GPU."""
    y, x = np.ogrid[:side, :side]
    ring = np.hypot(x - 0.55 * side, y - 0.45 * side).astype(np.intp).ravel()
    gap = np.arange(1, side + 1) % 128 > 123
    masked = (gap | gap[:, None] | (np.random.default_rng(1).random((side, side)) < 0.002)).ravel()
    frame, pixels = library.random(side * side, np.uint16), np.bincount(ring[~masked])
    if library.name == "CuPy":
        bins, pixels = library.array(np.where(masked, len(pixels), ring)), library.array(pixels)
        return lambda: library.xp.bincount(bins, frame)[:-1] / pixels
    good = np.flatnonzero(~masked)
    order, starts = good[np.argsort(ring[good], kind="stable")], np.cumsum(pixels) - pixels
    divisors = np.where(pixels, pixels, np.nan)
    return lambda: np.add.reduceat(frame.take(order), starts, dtype=np.uint32) / divisors


@peer("NumPy CuPy", "workloads/option_pricing/{paths}")
def numpy_option_pricing(library, paths):
    xp, strike, spread, growth = library.xp, 100, 0.2, math.exp(0.05)
    generator, median = xp.random.default_rng(1), 100 * growth * math.exp(-(spread**2) / 2)

    def price():
        payoffs = generator.standard_normal(paths, dtype=np.float32)
        payoffs *= spread
        xp.exp(payoffs, out=payoffs)
        payoffs *= median
        payoffs -= strike
        xp.maximum(payoffs, 0, out=payoffs)
        mean, deviation = float(payoffs.mean()), float(payoffs.std(ddof=1))
        return mean / growth, deviation / math.sqrt(paths) / growth

    return price


@peer("NumPy CuPy", "workloads/conjugate_gradient/{side}")
def scipy_conjugate_gradient(library, side):
    from scipy import sparse
    from scipy.sparse.linalg import cg

    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    matrix, b = sparse.kronsum(line, line, "csr"), library.random(side * side, np.float64)
    if library.name == "CuPy":
        from cupyx.scipy.sparse import csr_matrix
        from cupyx.scipy.sparse.linalg import cg

        matrix = csr_matrix(matrix)
    return lambda: cg(matrix, b, maxiter=50)


@peer("NumPy CuPy", "workloads/mandelbrot/{width}")
def numpy_mandelbrot(library, width):
    """Iterates only the points that have not escaped, and drops the rest every few steps."""
    xp, height, pixel, limit, between_drops = library.xp, width * 4 // 5, 3 / width, 256, 8

    @np.errstate(over="ignore", invalid="ignore")
    def draw():
        real = xp.arange(width, dtype=np.float32) * pixel - 2.25
        imaginary = (height / 2 - xp.arange(height, dtype=np.float32)) * pixel
        cx, cy = xp.tile(real, height), xp.repeat(imaginary, width)
        x, y, place = xp.zeros_like(cx), xp.zeros_like(cx), xp.arange(cx.size)
        counts = xp.zeros(cx.size, np.int32)
        for _ in range(limit // between_drops):
            steps = xp.zeros(x.size, np.uint8)
            for _ in range(between_drops):
                x2, y2 = x * x, y * y
                inside = x2 + y2 <= 4
                steps += inside
                y *= x
                y += y
                y += cy
                xp.subtract(x2, y2, out=x)
                x += cx
            counts[place] += steps
            x, y, cx, cy, place = (values[inside] for values in (x, y, cx, cy, place))
        return counts.reshape(height, width)

    return draw
