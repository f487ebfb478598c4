"""Trains the network by Levenberg-Marquardt, alone or with gravitational search (GSLM)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from crowdpulse.evaluation.progress import Progress, silent
from crowdpulse.scoring.paths.network import OUTPUT_COUNT, Network, forward, layers, to_inputs, weight_count
from crowdpulse.stage.interface import Floats
from crowdpulse.training.paths import gravity

TRAINERS = ("gslm", "lm")
INITIAL_DEVIATION = 0.3
DAMPING_RANGE = (1e-6, 1.0)
"""The paper's μ, against the mean over samples of JᵀJ."""
INITIAL_DAMPING = 0.01
DAMPING_FACTOR = 4.0
RANGE_PERCENTILES = (0.1, 99.9)
CHUNK_SAMPLES = 512  # the Jacobian is held for this many at a time


@dataclass(frozen=True)
class Plan:
    trainer: str = "gslm"
    hidden: int = 20
    iterations: int = 40
    """The budget, in the multiplications of this many Levenberg-Marquardt steps. The search is paid from it too."""


@dataclass(frozen=True)
class Fit:
    network: Network
    errors: list[float]
    """The mean squared error at the start, and after each step."""
    search_wins: int
    """The steps that took the gravitational search's weights."""


def mean_squared_error(weights: Floats, inputs: Floats, targets: Floats) -> float:
    return float(np.square(forward(weights, inputs)[1] - targets).mean())


def jacobian(weights: Floats, inputs: Floats) -> Floats:
    """(n × 6, weights): the derivative of each output of each sample by each weight."""
    hidden, outputs = forward(weights, inputs)
    slope = outputs * (1 - outputs)
    by_hidden_sum = slope[:, :, None] * layers(weights)[1][:-1].T * (1 - hidden**2)[:, None]
    by_first = _with_bias(inputs)[:, None, :, None] * by_hidden_sum[:, :, None]
    by_output_sum = slope[:, :, None] * np.eye(OUTPUT_COUNT, dtype=slope.dtype)
    by_second = _with_bias(hidden)[:, None, :, None] * by_output_sum[:, :, None]
    return np.hstack([by_first.reshape(outputs.size, -1), by_second.reshape(outputs.size, -1)])


def _with_bias(values: Floats) -> Floats:
    return np.hstack([values, np.ones((len(values), 1), values.dtype)])


def _normal_equations(
    weights: Floats, inputs: Floats, targets: Floats
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """JᵀJ and Jᵀe, as means over the samples."""
    curvature, gradient = np.zeros((len(weights), len(weights))), np.zeros(len(weights))
    residuals = targets - forward(weights, inputs)[1]
    for start in range(0, len(inputs), CHUNK_SAMPLES):
        chunk = slice(start, start + CHUNK_SAMPLES)
        derivatives = jacobian(weights, inputs[chunk])
        derivatives[np.abs(derivatives) < 1e-12] = 0  # their products would be subnormal, and very slow
        curvature += derivatives.T @ derivatives
        gradient += residuals[chunk].ravel() @ derivatives
    return curvature / len(inputs), gradient / len(inputs)


def steps_within_budget(plan: Plan) -> int:
    """Per sample and weight, JᵀJ takes 3 × weights multiplications, and each of the search's trials one."""
    step = OUTPUT_COUNT * weight_count(plan.hidden) // 2
    return max(plan.iterations * step // (step + gravity.EVALUATIONS * (plan.trainer == "gslm")), 1)


def fit(features: Floats, targets: Floats, plan: Plan, seed: int, progress: Progress = silent) -> Fit:
    """The same seed gives both trainers the same first weights."""
    low, high = np.percentile(features, RANGE_PERCENTILES, axis=0).astype(np.float32)
    centre, half_range = (low + high) / 2, np.maximum((high - low) / 2, np.float32(1e-3))
    inputs = to_inputs(features, centre, half_range)
    error_of = partial(mean_squared_error, inputs=inputs, targets=targets)
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, INITIAL_DEVIATION, weight_count(plan.hidden)).astype(np.float32)
    errors, damping, search_wins, steps = [error_of(weights)], INITIAL_DAMPING, 0, steps_within_budget(plan)
    for step in range(steps):
        progress("Training", step / steps)
        curvature, gradient = _normal_equations(weights, inputs, targets)
        change = np.linalg.solve(curvature + damping * np.eye(len(weights)), gradient)
        proposed = weights + change.astype(np.float32)
        error = error_of(proposed)
        if plan.trainer == "gslm":
            found, least = gravity.search(error_of, weights, proposed, rng)
            if least < min(error, errors[-1]):
                proposed, error, search_wins = found, least, search_wins + 1
        better = error < errors[-1]
        weights = proposed if better else weights
        errors.append(min(error, errors[-1]))
        damping = float(
            np.clip(damping / DAMPING_FACTOR if better else damping * DAMPING_FACTOR, *DAMPING_RANGE)
        )
    return Fit(Network(weights, centre, half_range), errors, search_wins)
