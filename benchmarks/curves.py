"""Plot the learning curves of finished runs, as the report of `higan evaluate` does (docs/paper.md).

python benchmarks/curves.py CHART.png RUN...
"""

import sys
from pathlib import Path

from higan.lab.charts import learning_curves
from higan.lab.results import Result
from higan.models import HIDING_KINDS, load_model

chart, *runs = map(Path, sys.argv[1:])
chart.write_bytes(learning_curves([Result(run.name, load_model(run, *HIDING_KINDS)) for run in runs]))
