"""Slang's command line, run as a script: `slangc.py LIBRARY ARGUMENT...`.

The slangpy wheel holds the compiler's library, but no program that calls it.
"""

from __future__ import annotations

import ctypes
import os
import sys


def main(path: str, *arguments: str) -> int:
    """Prints the module or the first entry's code, and gives the exit status."""
    library, handle = ctypes.CDLL(path), ctypes.c_void_p
    library.spCreateSession.restype = library.spCreateCompileRequest.restype = handle
    library.spGetDiagnosticOutput.restype = ctypes.c_char_p
    request = handle(library.spCreateCompileRequest(handle(library.spCreateSession(None))))
    words = (ctypes.c_char_p * len(arguments))(*map(os.fsencode, arguments))
    failed = library.spProcessCommandLineArguments(request, words, len(words)) < 0
    failed = failed or library.spCompile(request) < 0
    sys.stderr.buffer.write(library.spGetDiagnosticOutput(request) or b"")
    if failed:
        return 1
    size = ctypes.c_size_t()
    library.spGetCompileRequestCode.restype = library.spGetEntryPointCode.restype = handle
    code = library.spGetCompileRequestCode(request, ctypes.byref(size))
    code = code or library.spGetEntryPointCode(request, 0, ctypes.byref(size))
    sys.stdout.buffer.write(ctypes.string_at(code, size.value))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
