"""Files on disk: bounded reading, atomic writing and harmless names."""

from higan.files.names import FilePath, counted, safe_name, shown
from higan.files.reading import MAX_FILE_BYTES, check_length, open_input, read_file, read_stream
from higan.files.writing import check_output, files_behind, make_folder, write_file
