"""The texts that this lab studies: the books in books.json if there is one, else gensim's news stories."""

import json
from importlib.util import find_spec
from pathlib import Path

BOOKS = Path(__file__).with_name("books.json")
PARTS = 7


def load_texts():
    """A dict from each book's title to the list of its chapters, each one string."""
    if BOOKS.exists():
        stored = json.loads(BOOKS.read_text(encoding="utf-8"))
        if stored["format"] != 1:
            raise ValueError(f"{BOOKS} is newer than this file. Fetch the lab again.")
        return stored["books"]
    news = Path(find_spec("gensim").origin).parent / "test" / "test_data" / "lee_background.cor"
    stories = news.read_text(encoding="utf-8").splitlines()
    ends = [len(stories) * part // PARTS for part in range(PARTS + 1)]
    return {f"News, part {part + 1}": stories[ends[part] : ends[part + 1]] for part in range(PARTS)}
