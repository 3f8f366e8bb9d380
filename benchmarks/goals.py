"""Every goal for speed, a row each."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import evaluation, release, score, sound_evaluation, workflow
from benchmarks.timing import Comparison


def run(quick: bool) -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # This comes first because it compiles the kernels.
        stroke = next(workflow.stroke_beside_r(folder, turns=1 if quick else 3))
        yield from sound_evaluation.beside_the_bootstrap(folder, quick)
        yield evaluation.against_r(evaluation.STROKE, folder)[1]
        yield from sound_evaluation.beside_mice(folder, quick)
        yield stroke
        yield workflow.sound_stroke_beside_r(folder, quick)
        yield next(workflow.small_study_beside_start_up(folder))
        yield from score.run(quick)
        yield from release.run(quick)
        if not quick:
            yield workflow.largest_study(folder)
