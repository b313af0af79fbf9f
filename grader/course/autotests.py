"""nbgrader's autotests, expanded so that they hold in any process."""

import os
import re
import threading
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import InstantiateTests

_SEED = "PYTHONHASHSEED"
_starting = threading.Lock()

# Both run in the notebook's kernel, and bind no name there.
_HOLDS_A_SET = (
    "(lambda holds, value: holds(holds, value, 6))(lambda holds, v, depth: isinstance(v, (set, frozenset))"
    " or depth > 0 and isinstance(v, (list, tuple, dict))"
    " and any(holds(holds, each, depth - 1) for each in (v.items() if isinstance(v, dict) else v)), ({}))"
)
_WITH_SORTED_SETS = (
    '(lambda v: __import__("IPython").lib.pretty.pretty(v, max_width=10**9, max_seq_length=0))'
)
_TO_TEXT = re.compile(r"(?<![\w.])(?:str|repr)(?=[(,])")


class StableAutotests(InstantiateTests):
    """A template compares text, and a set's text depends on the hash seed and on how the set was filled."""

    normalize_template: str
    test_templates_by_type: dict[str, list[dict[str, str]]]

    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        """Under the seed with which notebooks are graded, for values such as `list(a_set)`."""
        with _starting:
            before = os.environ.get(_SEED)
            os.environ[_SEED] = "0"  # nbgrader gives its kernel this process's environment
            try:
                return super().preprocess(nb, resources)
            finally:
                if before is None:
                    del os.environ[_SEED]
                else:
                    os.environ[_SEED] = before

    def _instantiate_tests(self, snippet: str, salt: str | None = None) -> Any:
        """Students' own kernels have other seeds, so sets are written sorted."""
        usual = self.normalize_template, self.test_templates_by_type
        if self._execute_code_snippet(_HOLDS_A_SET.format(f"{snippet}\n")) == "True":
            self.normalize_template = _TO_TEXT.sub(_WITH_SORTED_SETS, self.normalize_template)
            self.test_templates_by_type = {
                kind: [each | {"test": _TO_TEXT.sub(_WITH_SORTED_SETS, each["test"])} for each in templates]
                for kind, templates in self.test_templates_by_type.items()
            }
        try:
            return super()._instantiate_tests(snippet, salt)
        finally:
            self.normalize_template, self.test_templates_by_type = usual
