"""Write a file so that a failure leaves the earlier one whole."""

import os
import shutil
import uuid
from pathlib import Path


def write_whole(path: str | os.PathLike[str], text: str) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            # Only JSON strings can hold a lone surrogate, and there its backslash form is valid.
            file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
