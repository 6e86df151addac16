"""Names the formats that are not read, so that none is taken for text in a strange encoding."""

import re

from clustergauge.errors import InputError

_AS_TABLE = "Save its table as CSV or Parquet."
_UNPACK = "Unpack it first; only gzip is read as it is."
_AS_TEXT = "Save its text as .txt, or its table as CSV."
# How each begins, what it is, and what to do.
_FORMATS = (
    (rb"RD[ABX][23]\n|[XB]\n\0\0\0[\x02\x03]", "an R data file", "Save its table with write.csv."),
    (rb"\x80[\x02-\x05]", "a Python pickle, which could run code when loaded", _AS_TABLE),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", "Save its matrix as CSV, with writematrix."),
    (rb"\x89HDF\r\n", "an HDF5 file", f"{_AS_TABLE} AnnData is read from a name ending in .h5ad."),
    (rb"CDF[\x01\x02\x05]", "a NetCDF file", _AS_TABLE),
    (rb"ARROW1\0|FEA1\0|\xff{4}..\0\0", "a Feather or Arrow file", _AS_TABLE),
    (rb"ORC[\0-\x08\n\x11].{0,200}\0", "an ORC file", _AS_TABLE),
    (rb"Obj\x01", "an Avro file", _AS_TABLE),
    (rb"SQLite format 3\0", "an SQLite database", _AS_TABLE),
    (rb".{8}DUCK.\0", "a DuckDB database", _AS_TABLE),
    (rb"\0\x01\0\0Standard (Jet|ACE)", "an Access database", _AS_TABLE),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _AS_TABLE),
    (rb"FCS[23]\.\d {4}", "a flow cytometry (FCS) file", _AS_TABLE),
    (
        rb"%%MatrixMarket",
        "a Matrix Market file",
        "Read it with scipy.io.mmread, and save it with scipy.sparse.save_npz.",
    ),
    (rb"%PDF-\d", "a PDF document", _AS_TEXT),
    (rb"\{\\rtf1", "an RTF document", _AS_TEXT),
    (rb"PK\x03\x04.*word/document\.xml", "a Word document", _AS_TEXT),
    (rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "an image", "Give a table of numbers."),
    (rb"PK\x03\x04", "a zip archive", _UNPACK),
    (rb"BZh[1-9]1AY&SY", "a bzip2 archive", _UNPACK),
    (rb"\xfd7zXZ\0", "an xz archive", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb".{257}ustar[\0 ][0 ][0\0]", "a tar archive", _UNPACK),
)


def refuse_foreign(opening: bytes, name: str) -> None:
    for mark, kind, advice in _FORMATS:
        if re.match(mark, opening, re.DOTALL):
            raise InputError(f"{name} is {kind}. That format is not read. {advice}")
