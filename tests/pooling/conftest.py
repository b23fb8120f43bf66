from itertools import count

import numpy as np
import pytest

from skswarm.io import ReadOptions
from skswarm.io.tables.multifile.parts import whole_files
from skswarm.pooling import Summary
from skswarm.pooling.counting import UNIT, exact_tables
from skswarm.pooling.privacy import deviations, noise_multiplier
from skswarm.pooling.site_rows import file_rows, frame_rows
from skswarm.pooling.summary import Privacy


@pytest.fixture(scope="session")
def exact():
    """The tables of a frame or a file, in persons."""

    def exact(plan, data, group=None, **options):
        options = ReadOptions(**options)
        if hasattr(data, "columns"):
            parts = [frame_rows(plan, data, options, group)]
        else:
            parts = file_rows(plan, whole_files(data), options, group)
        return [table / UNIT for table in exact_tables(plan, parts)]

    return exact


@pytest.fixture(scope="session")
def seeded(exact):
    """Summaries with seeded noise of the real size, so that a test of a fit cannot fail by luck."""

    def seeded(plan, frames, epsilon=3.0, seed=0):
        rng, sites, summaries = np.random.default_rng(seed), count(), []
        for frame, own in zip(frames, np.broadcast_to(epsilon, len(frames)).tolist(), strict=True):
            privacy = Privacy(own, 1e-6, "each row", noise_multiplier(own, 1e-6))
            noise = deviations(plan, privacy.noise_multiplier)
            tables = [rng.normal(table, noise[table.ndim - 1]) for table in exact(plan, frame)]
            summaries.append(Summary.of(plan, privacy, str(next(sites)), tables))
        return summaries

    return seeded
