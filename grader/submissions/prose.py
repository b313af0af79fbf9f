"""Join the cells of one written answer."""

import re
from itertools import count
from typing import Any
from urllib.parse import quote

from grader.submissions.notebooks import SubmittedCell


def joined(parts: list[SubmittedCell]) -> tuple[str, dict[str, Any]]:
    """Their text and attachments. Editors call every pasted image `image.png`, so some get a new name."""
    texts = []
    attachments: dict[str, Any] = {}
    taken = {name for part in parts for name in part.attachments}
    unused = (f"image-{number}" for number in count(2) if f"image-{number}" not in taken)
    for part in parts:
        text = part.source
        for name, image in part.attachments.items():
            if attachments.setdefault(name, image) != image:
                new = next(unused)
                attachments[new] = image
                spellings = f"{re.escape(name)}|{re.escape(quote(name, errors='replace'))}"
                text = re.sub(rf"attachment:(?:{spellings})(?![^\s)>\"'])", f"attachment:{new}", text)
        texts.append(text)
    return "\n\n".join(dict.fromkeys(texts)), attachments
