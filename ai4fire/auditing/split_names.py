"""What a split is for, by its name."""

import re

_ROLES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation", "holdout"), "test"),
}


def split_role(name: str) -> str | None:
    """`train`, `validation` or `test` for a name such as `fires_train`; None if it does not say."""
    return next((_ROLES[word] for word in reversed(re.findall("[a-z]+", name.casefold())) if word in _ROLES), None)
