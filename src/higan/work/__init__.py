"""What all long array work shares: threads, progress, and in `arrays` the types."""

from higan.work.parallel import THREADS, both, in_order, in_parallel, meanwhile
from higan.work.progress import Listener, report, reporting_to, track
