"""Which lines are skipped as preparing the student's own machine."""

import pytest

from grader.submissions.local_setup import without_local_setup


@pytest.mark.parametrize(
    "source",
    [
        "pip = 3",
        "note = '''\n!pip install x\n'''",
        "x = (7\n% pip)",
        "x = (7\n% pip\n)",
        "os.chdir('data')",
        "!ls",
        "%cd data",
        "cd = 1",
        "!uv run prepare.py",
        "%%writefile setup.py\nimport google.colab",
    ],
)
def test_ordinary_lines_are_not_taken_for_local_setup(source):
    assert without_local_setup(source) == (source, [])


@pytest.mark.parametrize(
    "source",
    [
        "try:\n    import google.colab\n    folder = '/content/'\nexcept ImportError:\n    folder = ''",
        "try:\n    if True:\n        os.chdir('/content')\nexcept OSError:\n    local = True",
        "with suppress(ImportError):\n    from google.colab import drive\n    folder = '/content/'",
        "def in_colab():\n    import google.colab\n    return True",
        "class Paths:\n    import google.colab",
        "while not exists('a.csv'):\n    files.upload()",
        "IN_COLAB = False\nimport google.colab\nIN_COLAB = True",
        "from google.colab import drive\nprint('hello')\nIN_COLAB = True",
        "import google.colab\nplace = 'cloud'",
        "import google.colab, math",
        "from google import colab, protobuf",
        "nltk.download('punkt'); N = 2",
        "nltk.download('punkt') or prepare()",
        "!pip install x && python prepare.py",
    ],
)
def test_a_line_stays_where_a_branch_or_other_code_depends_on_it(source):
    assert without_local_setup(source) == (source, [])


@pytest.mark.parametrize(
    ("template", "line"),
    [
        ("{}\nx = 1", "pip install pymc"),
        ("{}\nx = 1", "!pip install a \\\n  b && pip install 'c; python_version > \"3\"'"),
        ("%%capture\n{}", "%pip install pymc"),
        ("{}\nSEED = 3", "from google.colab import drive, files"),
        ("{}", "uploaded = files.upload()"),
        ("{}", "nltk.download('a'); nltk.download('b')"),
        ("if 'google.colab' in sys.modules:\n    {}\nelse:\n    x = 1", "drive.mount('/content/drive')"),
        ("for name in names:\n    {}", "!pip install {name}"),
        ("try:\n    import google.colab\nexcept ImportError:\n    x = 1\n{}", "%cd /content"),
    ],
)
def test_a_line_of_its_own_is_skipped(template, line):
    changed, skipped = without_local_setup(template.format(line))
    assert skipped == [line]
    assert changed == template.format(f"pass  # skipped: {' '.join(line.split())}")


def test_a_shell_cell_stays_valid():
    assert without_local_setup("%%bash\npip install x\nls")[0] == "%%bash\ntrue  # skipped: pip install x\nls"
