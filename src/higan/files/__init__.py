"""Files on disk: bounded reading, atomic writing and harmless names."""

from higan.files.names import FilePath, counted, safe_name, safe_path, shown, shown_text
from higan.files.reading import MAX_FILE_BYTES, check_length, open_input, read_file, read_stream
from higan.files.trees import Tree, write_tree
from higan.files.writing import check_output, files_behind, make_folder, write_file
