import json
import random
import re
import runpy
import shutil

import pytest
from courses import ROOT, run_grader
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.authoring.corpus import numerals
from grader.authoring.corpus.books import MAX_MB, read_book
from grader.authoring.corpus.headings import Pages, by_usual_styles
from grader.util.errors import UserError

TITLES = ["The Mill", "A Long Road", "Winter Comes", "Two Letters", "Harbour Lights", "Home Again"]
ROMAN = ["I", "II", "III", "IV", "V", "VI"]
SPELLED = ["One", "Two", "Three", "Four", "Five", "Six"]
WORDS = [
    "river",
    "stone",
    "walked",
    "over",
    "the",
    "quiet",
    "café",
    "and",
    "then",
    "naïve",
    "lantern",
    "spoke",
    "of",
    "bread",
]
STYLES = {
    "chapter and digits": lambda n: f"Chapter {n + 1}",
    "capitals and roman": lambda n: f"CHAPTER {ROMAN[n]}. {TITLES[n].upper()}",
    "title below": lambda n: f"CHAPTER {ROMAN[n]}.\n{TITLES[n]}",
    "spelled": lambda n: f"Chapter {SPELLED[n]}\n\n{TITLES[n]}",
    "colon": lambda n: f"    Chapter {n + 1}: {TITLES[n]}",
    "french": lambda n: f"CHAPITRE {ROMAN[n]}",
    "letters": lambda n: f"Letter {n + 1}",
    "number and title": lambda n: f"{n + 1}.  {TITLES[n]}",
    "roman and title": lambda n: f"{ROMAN[n]}. {TITLES[n]}",
    "roman alone": lambda n: f"{ROMAN[n]}\n\n{TITLES[n]}",
    "number alone": lambda n: f"        {n + 1}",
    "word alone": lambda n: SPELLED[n].upper(),
    "markdown": lambda n: f"## {TITLES[n]}",
    "markdown chapters": lambda n: f"## Chapter {n + 1} — {TITLES[n]}",
}


def prose(tag, paragraphs=6):
    draw = random.Random(tag)
    lines = lambda: "\n".join(" ".join(draw.choices(WORDS, k=10)) for _ in range(4))  # noqa: E731
    return "\n\n".join(f"{tag} {lines()}." for _ in range(paragraphs))


def book(heading, contents=None, preface=True, inside=""):
    parts = ["Title: A Test\n\n*** START OF THE PROJECT GUTENBERG EBOOK A TEST ***", "A TEST"]
    if contents:
        parts += ["CONTENTS\n\n" + "\n".join(map(contents, range(6)))]
    if preface:
        parts += ["Preface\n\n" + prose("front")]
    parts += [f"{heading(n)}\n\n{prose(f'body{n}')}\n\n{inside}\n\n{prose(f'body{n}', 2)}" for n in range(6)]
    parts += ["THE END", prose("back"), "*** END OF THE PROJECT GUTENBERG EBOOK A TEST ***"]
    return "\n\n\n".join([*parts, "Section 1. Terms\n\n" + prose("licence")])


def read(tmp_path, text, pattern=None, encoding="utf-8"):
    path = tmp_path / "book.txt"
    path.write_bytes(text.encode(encoding))
    return read_book(path, pattern and re.compile(pattern))


def tags(found):
    return [
        set(re.findall(r"body\d|front|back|licence|opening|closing", each.text)) for each in found.sections
    ]


SIX = [{f"body{n}"} for n in range(6)]


@pytest.mark.parametrize("preface", [True, False])
@pytest.mark.parametrize("table", ["none", "same", "numbered", "chapters"])
@pytest.mark.parametrize("style", STYLES)
def test_each_style_gives_the_chapters_and_nothing_else(tmp_path, style, table, preface):
    contents = {
        "none": None,
        "same": lambda n: STYLES[style](n).replace("## ", "- "),
        "numbered": lambda n: f"  {n + 1}. {TITLES[n]} ..... {n * 11 + 3}",
        "chapters": lambda n: f"Chapter {ROMAN[n]}   {TITLES[n]}\n",
    }[table]
    assert tags(read(tmp_path, book(STYLES[style], contents, preface))) == SIX


def test_titles_with_no_number_are_found_through_the_contents_table(tmp_path):
    text = book(
        lambda n: f"{n * 9 + 7}        {TITLES[n].replace('Long', 'Longg')}",
        lambda n: f"{TITLES[n]}      {n * 9 + 7}\n",
        inside="12        A drawing\n\n13\n\n[Illustration: A drawing\nof a mill]",
    )
    found = read(tmp_path, text)
    assert tags(found) == SIX
    assert "drawing" not in found.chapters[0].text


@pytest.mark.parametrize("style", ["chapter and digits", "number and title", "roman alone"])
@pytest.mark.parametrize(
    "inside",
    [
        "1. Flour\n2. Salt\n3. Water",
        "1. Flour\n\n2. Salt\n\n3. Water\n\n4. Yeast",
        "Chapter 2 was the one she liked.",
        "as he had read in\nchapter 4. It was late.",
        "1914\n\nI\nthink so.",
        "Notes",
    ],
)
def test_lists_and_sentences_are_not_headings(tmp_path, style, inside):
    assert tags(read(tmp_path, book(STYLES[style], inside=inside))) == SIX


@pytest.mark.parametrize("style", ["chapter and digits", "number and title", "roman alone"])
def test_numbers_may_start_again_in_a_second_volume(tmp_path, style):
    assert tags(read(tmp_path, book(lambda n: STYLES[style](n % 3)))) == SIX


def test_prologue_and_epilogue_are_documents_but_not_chapters(tmp_path):
    text = book(STYLES["spelled"], STYLES["number and title"], preface=False)
    text = text.replace("CONTENTS", f"Prologue\n\n{prose('opening')}\n\nCONTENTS\n\nPrologue")
    found = read(tmp_path, text.replace("THE END", f"EPILOGUE\n\n{prose('closing')}\n\nTHE END"))
    assert len(found.chapters) == 6
    assert tags(found) == [{"opening"}, *SIX, {"closing"}]
    assert "Mill" not in found.prologue.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_make_no_difference(tmp_path, encoding, line_end):
    text = book(STYLES["markdown chapters"])
    assert read(tmp_path, text.replace("\n", line_end), encoding=encoding) == read(tmp_path, text)


def test_a_book_without_blank_lines(tmp_path):
    assert tags(read(tmp_path, re.sub(r"\n+", "\n", book(STYLES["colon"], STYLES["colon"])))) == SIX


@pytest.mark.parametrize("preface", [True, False])
def test_a_pattern_splits_odd_headings_and_skips_their_table(tmp_path, preface):
    def heading(n):
        return f"Day {n * 3 + 10} at sea"

    assert tags(read(tmp_path, book(heading, heading, preface), r"^Day \d+")) == SIX


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7\nChapter 1\n\nwords", "not plain text"),
        (bytes(range(256)) * 9, "not plain text"),
        (prose("words").encode(), "--pattern"),
        (b" " * (MAX_MB << 20) + b"x", "larger than"),
    ],
    ids=["empty", "pdf", "binary", "no headings", "huge"],
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    (tmp_path / "odd.txt").write_bytes(content)
    with pytest.raises(UserError, match=f"odd.txt.*{cause}"):
        read_book(tmp_path / "odd.txt")


@pytest.mark.parametrize(
    ("numeral", "number"),
    [
        ("21", 21),
        ("3rd", 3),
        ("XLIX", 49),
        ("Twenty-One", 21),
        ("FORTIETH", 40),
        ("One Hundred and Two", 102),
    ],
)
def test_numerals(numeral, number):
    assert re.fullmatch(f"{numerals.DIGITS}|{numerals.ROMAN}|{numerals.SPELLED}", numeral)
    assert numerals.value(numeral) == number


PIECES = ["Chapter ", "CONTENTS", "1", "2", "II", "İ", "ſix", "one", ". ", "# ", "Word ", "\n", "\n\n", "٣"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40))
def test_headings_are_distinct_lines_in_order_for_any_text(pieces):
    pages = Pages("".join(pieces))
    lines = [heading.line for heading in by_usual_styles(pages)]
    assert lines == sorted(set(lines)) and all(pages.lines[line].strip() for line in lines)


def test_the_command_swaps_the_labs_texts_and_a_bad_book_changes_nothing(tmp_path):
    lab = shutil.copytree(ROOT / "source" / "topics", tmp_path / "source" / "topics")
    (tmp_path / "a.txt").write_text(book(STYLES["spelled"]))
    (tmp_path / "b.txt").write_text(book(lambda n: f"Day {n + 10}"))
    load_texts = runpy.run_path(str(lab / "texts.py"))["load_texts"]

    done = run_grader(tmp_path, "corpus", "a.txt", "b.txt", "--pattern", "^Day")
    assert "a.txt: 6 chapters" in done.stdout and "b.txt: 6 chapters" in done.stdout, done.stderr
    assert {title: len(each) for title, each in load_texts().items()} == {"A Test": 6, "A Test (2)": 6}
    before = json.dumps(load_texts())
    done = run_grader(tmp_path, "corpus", "a.txt", "b.txt")
    assert done.returncode == 2 and "b.txt" in done.stderr and json.dumps(load_texts()) == before
    run_grader(tmp_path, "corpus", "--reset")
    assert len(load_texts()) == 7 and sum(map(len, load_texts().values())) == 300


def test_changing_the_books_after_work_is_in_says_how_to_undo_it(tmp_path):
    shutil.copytree(ROOT / "source" / "topics", tmp_path / "source" / "topics")
    (tmp_path / "a.txt").write_text(book(STYLES["spelled"]))
    (tmp_path / "submitted/a/topics").mkdir(parents=True)
    assert "To undo this, run `grader corpus --reset`" in run_grader(tmp_path, "corpus", "a.txt").stdout
    assert "undo" not in run_grader(tmp_path, "corpus", "--reset").stdout


def test_very_short_chapters_are_not_taken_for_a_table(tmp_path):
    text = "\n\n".join(
        f"Chapter {n + 1}\n\n{f'body{n}' if n in (2, 3) else prose(f'body{n}')}" for n in range(6)
    )
    assert tags(read(tmp_path, text)) == SIX
