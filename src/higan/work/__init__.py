"""What all long array work shares: threads, progress, and in `arrays` the types."""

from higan.work.parallel import THREADS, in_parallel
from higan.work.progress import Listener, report, reporting_to, track

__all__ = ["THREADS", "Listener", "in_parallel", "report", "reporting_to", "track"]
